"""Making an outline from the spans that a query marked in a file.

A query marks `@definition.KIND`, `@import`, `@comment` and `@decorator`. Each `@name`, `@owner`, `@base`, `@doc`,
`@call` and `@reference` belongs to the innermost definition around it.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import accumulate, filterfalse
from typing import TypeAlias

from genome.parsing.outline import Definition, Outline

Span: TypeAlias = tuple[int, int]
Marks: TypeAlias = dict[str, list[Span]]
"""By capture, in any order. A capture that is absent gives an empty list."""

_MAX_NAME_BYTES = 200
_MAX_QUALIFIED_CHARS = 500
_MAX_GAP_BYTES = 200
_HOLDS_METHODS = {"class", "interface", "enum", "impl"}


def build_outline(code: bytes, marks: Marks) -> Outline:
    source = _Source(code, marks)
    kinds: dict[Span, str] = {}
    for capture in sorted(marks):  # "variable" comes last, so any other kind wins
        if capture.startswith("definition."):
            for span in marks[capture]:
                kinds.setdefault(source.extent(*span), capture.removeprefix("definition."))
    extents = sorted(kinds, key=lambda span: (span[0], -span[1]))
    parents, edges, holders = _nest(extents)
    inside = _by_holder(marks, edges, holders)
    found: list[Definition] = []
    for index, extent in enumerate(extents):
        found.append(source.definition(extent, kinds[extent], inside[index], parents[index], found))
    statements = (code[start:end].decode(errors="replace") for start, end in sorted(marks["import"]))
    return Outline(
        definitions=tuple(found),
        imports=tuple(dict.fromkeys(name for statement in statements for name in specifiers(statement))),
        names=source.names(inside[None]["call"] + inside[None]["reference"]),
    )


class _Source:
    """A file's code, and where its lines, comments and decorators are."""

    def __init__(self, code: bytes, marks: Marks) -> None:
        self._code = code
        self._line_ends = list(accumulate(map(len, BytesIO(code))))
        self._comments = sorted(marks["comment"])
        self._decorators = sorted(marks["decorator"])

    def definition(
        self,
        extent: Span,
        kind: str,
        marks: Mapping[str, list[Span]],
        parent: int | None,
        found: list[Definition],
    ) -> Definition:
        start, end = extent
        name = next(iter(self.names(marks["name"])), "default")
        around = found[parent] if parent is not None else None
        owners = self.names(marks["owner"])[:1]
        if kind == "function" and (owners or (around and around.kind in _HOLDS_METHODS)):
            kind = "method"
        owner = owners[0] if owners else around.qualified if around else None
        return Definition(
            name=name,
            qualified=name if owner is None else f"{owner}.{name}"[-_MAX_QUALIFIED_CHARS:],
            kind=kind,
            parent=parent,
            start_byte=start,
            end_byte=end,
            start_line=bisect_left(self._line_ends, start + 1) + 1,
            end_line=bisect_left(self._line_ends, end) + 1,
            doc=marks["doc"][0] if marks["doc"] else self._comment_before(start),
            calls=self.names(marks["call"]),
            references=self.names(marks["base"] + marks["owner"] + marks["reference"]),
        )

    def extent(self, start: int, end: int) -> Span:
        """With its decorators, and without the line break that some grammars count in."""
        while decorator := self._just_before(self._decorators, start):
            start = decorator[0]
        while end > start + 1 and self._code[end - 1] in b"\r\n":
            end -= 1
        return start, end

    def names(self, spans: Sequence[Span]) -> tuple[str, ...]:
        """Each once, in order."""
        if not spans:
            return ()
        code = self._code
        distinct = dict.fromkeys([code[start:end] for start, end in spans])
        return tuple([name.decode(errors="replace") for name in distinct if 0 < len(name) <= _MAX_NAME_BYTES])

    def _comment_before(self, position: int) -> Span | None:
        start, end = position, None
        while (comment := self._just_before(self._comments, start)) and self._opens_line(comment[0]):
            start, end = comment[0], end or comment[1]
        return None if end is None else (start, end)

    def _just_before(self, spans: Sequence[Span], position: int) -> Span | None:
        """The span that ends just before `position`, with only white space and no blank line between."""
        index = bisect_left(spans, (position, 0)) - 1
        if index < 0 or not 0 <= position - spans[index][1] <= _MAX_GAP_BYTES:
            return None
        gap = self._code[spans[index][1] - 1 : position]
        return spans[index] if not gap[1:].strip() and gap.count(b"\n") <= 1 else None

    def _opens_line(self, position: int) -> bool:
        return not self._code[self._code.rfind(b"\n", 0, position) + 1 : position].strip(b" \t")


def _by_holder(marks: Marks, edges: Sequence[int], holders: Sequence[int | None]) -> dict[int | None, Marks]:
    """The marks of each definition, in order, and under None those outside them all."""
    inside: dict[int | None, Marks] = defaultdict(lambda: defaultdict(list))
    taken: set[Span] = set()
    for capture in ("name", "owner", "base", "doc", "call"):
        taken.update(marks[capture])
        _assign(sorted(marks[capture]), capture, edges, holders, inside)
    _assign(sorted(filterfalse(taken.__contains__, marks["reference"])), "reference", edges, holders, inside)
    return inside


def _assign(
    spans: list[Span],
    capture: str,
    edges: Sequence[int],
    holders: Sequence[int | None],
    inside: dict[int | None, Marks],
) -> None:
    """Give each span to the definition around it. There are many, so they are moved in slices."""
    first = 0
    while first < len(spans):
        edge = bisect_right(edges, spans[first][0])
        end = bisect_left(spans, (edges[edge], 0), first) if edge < len(edges) else len(spans)
        inside[holders[edge - 1]][capture] += spans[first:end]
        first = end


def _nest(extents: Sequence[Span]) -> tuple[list[int | None], list[int], list[int | None]]:
    """Three lists: each extent's parent, the positions where the innermost extent changes, and the new one at each."""
    parents: list[int | None] = []
    edges = [0]
    holders: list[int | None] = [None]
    stack: list[int] = []

    def close_until(position: float) -> None:
        while stack and extents[stack[-1]][1] <= position:
            edges.append(max(edges[-1], extents[stack.pop()][1]))
            holders.append(stack[-1] if stack else None)

    for index, (start, _) in enumerate(extents):
        close_until(start)
        parents.append(stack[-1] if stack else None)
        stack.append(index)
        edges.append(start)
        holders.append(index)
    close_until(float("inf"))
    return parents, edges, holders


_MAX_STATEMENT_CHARS = 20_000
_NOISE = re.compile(r"#[^\n]*|//[^\n]*|/\*.*?\*/|\\\r?\n|(?:\s+as\s+|\s*=>\s*)\w+", re.DOTALL)
_KEYWORDS = re.compile(r"^(?:(?:import|use|using|global|static|function|const)\s+)+(?:\w+\s*=\s*)?")
_FROM = re.compile(r"from\s*([\w.]+?)\s*\bimport\b(.*)", re.DOTALL)


def specifiers(statement: str) -> list[str]:
    """What the text of an `@import` names. `a::{b, c as d}` gives `a.b` and `a.c`, and a wildcard is `*`."""
    statement = statement[:_MAX_STATEMENT_CHARS]
    if statement.startswith(("'", '"', "`", "<")) or ("/" in statement and len(statement.split()) == 1):
        return [statement.strip("'\"`<>")]
    statement = _KEYWORDS.sub("", _NOISE.sub(" ", statement))
    if match := _FROM.match(statement):
        statement = f"{match[1]}{'' if match[1].endswith('.') else '.'}{{{match[2]}}}"
    statement = re.sub(r"::|\\", ".", re.sub(r"[\s();]", "", statement))
    found = []
    prefixes = [""]
    for name, mark in re.findall(r"([^{},]*)([{},]|$)", statement):
        if mark == "{":
            prefixes.append(prefixes[-1] + name)
            continue
        if name:
            found.append(prefixes[-1] + name)
        if mark == "}" and len(prefixes) > 1:
            prefixes.pop()
    return found
