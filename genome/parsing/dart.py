"""Marking the declarations of a Dart file, as a query would. No Dart grammar is published as a wheel by its makers.

Dart's declarations can be found by their brackets alone: one ends at a semicolon, or with the block that is its body.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from genome.parsing.definitions import Marks
from genome.parsing.repair import better_marks, without_errors

_INSIDE = rb"\\.|\$\{(?:[^{}]|\{[^{}]{0,500}+\}){0,2000}+\}"  # an interpolation may hold quotes of its own
_TOKEN = re.compile(
    rb"(?P<comment>//[^\r\n]*|/\*.*?(?:\*/|\Z))"
    rb"""|(?P<string>r(?P<raw>'{3}|"{3}).*?(?:(?P=raw)|\Z)|r'[^'\n]*'?|r"[^"\n]*"?"""
    rb"""|(?P<long>'{3}|"{3})(?:%b|(?!(?P=long)).)*+(?P=long)?|'(?:%b|[^'\n])*+'?|"(?:%b|[^"\n])*+"?)"""
    rb"|(?P<word>[A-Za-z_$][\w$]*)|\d\w*|=>|[=!<>]=|[!-~]" % (_INSIDE, _INSIDE, _INSIDE),
    re.DOTALL,
)
_MODIFIERS = {b"abstract", b"base", b"final", b"interface", b"sealed"}
_TYPE_KINDS = {b"class": "class", b"mixin": "class", b"enum": "enum", b"extension": "impl"}
_KEYWORDS = """abstract as assert async await break case catch class const continue default do dynamic else enum export
    extends extension external factory false final finally for Function get if implements import in is late mixin new
    null on operator override part required rethrow return set static super switch this throw true try typedef var void
    while with yield"""
_RESERVED = frozenset(_KEYWORDS.encode().split())
_OPENING, _CLOSING = (b"(", b"[", b"{"), (b")", b"]", b"}")
_ANGLES = {b"<": 1, b">": -1}


def mark_dart(data: bytes) -> Marks:
    scanner = _Scanner(data)
    if scanner.is_sound:
        return scanner.marks
    repaired = without_errors(data, [(0, len(data))], lambda piece: _Scanner(piece).is_sound)
    return better_marks(data, scanner.marks, _Scanner(repaired).marks)


class _Scanner:
    """Positions are the numbers of tokens, comments aside."""

    def __init__(self, data: bytes) -> None:
        self.marks: Marks = defaultdict(list)
        self._tokens = []
        for token in _TOKEN.finditer(data):
            if token["comment"]:
                self.marks["comment"].append(token.span())
            else:
                self._tokens.append(token)
        self._texts = [token[0] for token in self._tokens] + [b"", b""]
        self._closing = _pair_brackets(self._texts)
        spans = [*self.marks["comment"][-1:], *(token.span() for token in self._tokens[-1:])]
        runs_on = any(b"\n" in data[start:end] and end == len(data) for start, end in spans)
        self.is_sound = not runs_on and all(
            self._texts.count(opening) == self._texts.count(closing)
            for opening, closing in zip(_OPENING, _CLOSING, strict=True)
        )
        """Every bracket has a partner, and no string or comment runs on to the end of the file."""
        self._mark_declarations(0, len(self._tokens), is_top=True)
        named = set(self.marks["name"])
        for position, token in enumerate(self._tokens):
            if token["word"] and token[0] not in _RESERVED and token.span() not in named:
                self._mark("call" if self._texts[position + 1] == b"(" else "reference", position)

    def _mark_declarations(self, start: int, end: int, *, is_top: bool) -> None:
        while (start := self._past_annotations(start, end)) < end:
            outer = self._declaration(start, end)
            last = min(self._closing.get(outer[-1], outer[-1]), end - 1)
            if kind := self._mark_parts(outer, last, is_top=is_top):
                self._mark(f"definition.{kind}", start, last)
            start = last + 1

    def _past_annotations(self, start: int, end: int) -> int:
        while start + 1 < end and self._texts[start] == b"@":
            last = start + 1
            while self._texts[last + 1] == b"." and last + 2 < end:
                last += 2
            if self._texts[last + 1] == b"(" and self._tokens[last].end() == self._tokens[last + 1].start():
                last = self._closing[last + 1]
            self._mark("decorator", start, min(last, end - 1))
            start = last + 1
        return start

    def _declaration(self, start: int, end: int) -> list[int]:
        """The tokens of one declaration that are in no brackets. An opening bracket stands for the pair."""
        outer, is_expression, is_initializer = [], False, False
        for position in self._outer(start, end):
            text, before = self._texts[position], self._texts[position - 1]
            outer.append(position)
            is_initializer |= text == b":" and not is_expression
            is_expression |= text == b"=>" or (text == b"=" and not is_initializer and before != b"]")
            is_literal = is_expression or (is_initializer and before in (b"=", b"?", b":", b">", b"const"))
            if text == b";" or (text == b"{" and not is_literal):
                break
        return outer

    def _mark_parts(self, outer: list[int], last: int, *, is_top: bool) -> str | None:
        """Marks a declaration's name, bases and members, and gives its kind, if it defines anything."""
        texts = self._texts
        words = [position for position in self._head(outer) if texts[position] not in _MODIFIERS]
        first = texts[words[0]] if words else b""
        if is_top and first in (b"import", b"export", b"part", b"library"):
            self.marks["import"] += [
                self._tokens[each].span() for each in outer if self._tokens[each]["string"]
            ]
            return None
        if is_top and first in _TYPE_KINDS:
            return self._mark_type(words, outer[-1], last)
        name, is_function = self._name(words)
        if name is None or not (is_function or is_top):
            return None
        self._mark("name", name)
        return "type" if first == b"typedef" else "function" if is_function else "variable"

    def _mark_type(self, words: list[int], body: int, last: int) -> str | None:
        texts = self._texts
        kind = _TYPE_KINDS[texts[words[0]]]
        names = [each for each in words if self._is_name(each) and texts[each] != b"type"]
        if not names:
            return None
        self._mark("name", names[0])
        for base in names[1:]:
            if texts[base + 1] != b".":
                self._mark("base", base)
        if texts[body] == b"{":
            if kind == "enum":  # its members come after its values
                body = next((each for each in self._outer(body + 1, last) if texts[each] == b";"), last)
            self._mark_declarations(body + 1, last, is_top=False)
        return kind

    def _name(self, words: list[int]) -> tuple[int | None, bool]:
        """The position of a function's or a variable's name, and whether it is a function's."""
        name = None
        for before, position in zip([None, *words], words, strict=False):
            previous = b"" if before is None else self._texts[before]
            if previous == b"operator":
                return before, True
            if previous == b"get" and self._is_name(position):
                return position, True
            if self._texts[position] == b"(" and before is not None and before == name:
                return name, True
            if self._is_name(position) or (
                self._texts[position + 1] == b"(" and self._texts[position] in (b"get", b"set", b"on")
            ):
                name = position
        return name, False

    def _head(self, outer: list[int]) -> Iterator[int]:
        """The tokens before a declaration's value or body, without type arguments."""
        depth = 0
        for position in outer:
            text = self._texts[position]
            if self._texts[position - 1] == b"operator":
                yield position
            if text in (b"=", b"=>", b"{", b";", b":"):
                return
            if not depth and text not in _ANGLES:
                yield position
            depth = max(0, depth + _ANGLES.get(text, 0))

    def _outer(self, start: int, end: int) -> Iterator[int]:
        while start < end:
            yield start
            start = self._closing.get(start, start) + 1

    def _is_name(self, position: int) -> bool:
        return bool(self._tokens[position]["word"]) and self._texts[position] not in _RESERVED

    def _mark(self, capture: str, first: int, last: int | None = None) -> None:
        self.marks[capture].append((self._tokens[first].start(), self._tokens[last or first].end()))


def _pair_brackets(texts: list[bytes]) -> dict[int, int]:
    """The position of each opening bracket's partner. One that has none is closed by the end of the file."""
    closing, waiting = {}, []
    for position, text in enumerate(texts):
        if text in _OPENING:
            waiting.append(position)
        elif text in _CLOSING and waiting:
            closing[waiting.pop()] = position
    return closing | dict.fromkeys(waiting, len(texts) - 2)
