"""Outlining one file with tree-sitter. A grammar can hang or crash, so the index calls this in a worker.

A query marks `@definition.KIND`, `@import`, `@comment` and `@decorator`. Each `@name`, `@owner`, `@base`, `@doc`,
`@call` and `@reference` belongs to the innermost definition around it.
"""

import pkgutil
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import tree_sitter
from tree_sitter import Node

from genome._files.roles import content_kind
from genome._files.text import read_text
from genome._parsing.languages import QUERIES, Language, language_of
from genome._parsing.outline import Definition, Outline
from genome._parsing.specifiers import specifiers

_MAX_NAME_BYTES = 200
_MAX_QUALIFIED_CHARS = 500
_MAX_GAP_BYTES = 200
# Nodes that only add keywords or punctuation to the one definition inside them.
_WRAPPERS = {
    "ambient_declaration",
    "const_declaration",
    "export_statement",
    "expression_statement",
    "lexical_declaration",
    "template_declaration",
    "type_declaration",
    "var_declaration",
    "variable_declaration",
}
_HOLDS_METHODS = {"class", "interface", "enum", "impl"}
_SPACE = re.compile(rb"\s*")

Span = tuple[int, int]


def outline(path: str, data: bytes) -> Outline:
    """The outline of a file's bytes. Only the extension of `path` matters."""
    language, made = language_of(path), content_kind(path, data)
    if language is None or made in ("binary", "minified"):
        return Outline(content_kind=made)
    data = read_text(path, data).code
    parser, query = load_grammar(language)
    captures = tree_sitter.QueryCursor(query).captures(parser.parse(data).root_node)
    source = _Source(data, captures)
    definitions, names = source.definitions()
    statements = (source.text(span) for span in source.spans("import"))
    imports = _unique(found for statement in statements for found in specifiers(statement))
    return Outline(content_kind=made, definitions=definitions, imports=imports, names=names)


@cache
def load_grammar(language: Language) -> tuple[tree_sitter.Parser, tree_sitter.Query]:
    grammar = tree_sitter.Language(pkgutil.resolve_name(f"tree_sitter_{language.grammar}")())
    query = "".join((QUERIES / f"{name}.scm").read_text("utf-8") for name in language.queries.split())
    return tree_sitter.Parser(grammar), tree_sitter.Query(grammar, query)


class _Source:
    """A file's bytes and what the query marked in them."""

    def __init__(self, data: bytes, captures: Mapping[str, Sequence[Node]]) -> None:
        self._data = data
        self._captures = captures
        self._newlines = [match.start() for match in re.finditer(b"\n", data)]
        self._comments = self.spans("comment")
        self._decorators = self.spans("decorator")
        self._decorator_ends = dict(self._decorators)

    def spans(self, capture: str) -> list[Span]:
        return sorted({node.byte_range for node in self._captures.get(capture, ())})

    def text(self, span: Span) -> str:
        return self._data[span[0] : span[1]].decode(errors="replace")

    def definitions(self) -> tuple[tuple[Definition, ...], tuple[str, ...]]:
        """The definitions, and the names that are used outside them all."""
        kinds: dict[Span, str] = {}
        for capture in sorted(self._captures):  # "variable" comes last, so any other kind wins
            if capture.startswith("definition."):
                for node in self._captures[capture]:
                    kinds.setdefault(self._extent(node), capture.removeprefix("definition."))
        extents = sorted(kinds, key=lambda span: (span[0], -span[1]))
        parents, edges, holders = _nest(extents)
        marks: dict[int | None, dict[str, list[Span]]] = defaultdict(lambda: defaultdict(list))
        taken: set[Span] = set()
        for capture in ("name", "owner", "base", "doc", "call", "reference"):
            for span in self.spans(capture):
                if capture != "reference" or span not in taken:
                    marks[holders[bisect_right(edges, span[0]) - 1]][capture].append(span)
                    taken.add(span)
        found: list[Definition] = []
        for index, extent in enumerate(extents):
            found.append(self._definition(extent, kinds[extent], marks[index], parents[index], found))
        return tuple(found), self._names(marks[None]["call"] + marks[None]["reference"])

    def _definition(
        self,
        extent: Span,
        kind: str,
        marks: Mapping[str, list[Span]],
        parent: int | None,
        found: list[Definition],
    ) -> Definition:
        start, end = extent
        name = next(iter(self._names(marks["name"])), "default")
        around = found[parent] if parent is not None else None
        owners = self._names(marks["owner"])[:1]
        if kind == "function" and (owners or (around and around.kind in _HOLDS_METHODS)):
            kind = "method"
        bare = start
        while bare in self._decorator_ends and (
            space := _SPACE.match(self._data, self._decorator_ends[bare])
        ):
            bare = space.end()
        return Definition(
            name=name,
            qualified=".".join([*(owners or ([around.qualified] if around else [])), name])[
                -_MAX_QUALIFIED_CHARS:
            ],
            kind=kind,
            parent=parent,
            start_byte=start,
            bare_start_byte=min(bare, end),
            end_byte=end,
            start_line=self._line(start),
            bare_start_line=self._line(min(bare, end - 1)),
            end_line=self._line(end - 1),
            doc=marks["doc"][0] if marks["doc"] else self._comment_before(start),
            bases=self._names(marks["base"]),
            calls=self._names(marks["call"]),
            references=self._names(marks["base"] + marks["owner"] + marks["reference"]),
        )

    def _extent(self, node: Node) -> Span:
        """With its keywords and decorators, and without the line break that some grammars count in."""
        while (parent := node.parent) and parent.type in _WRAPPERS and _is_alone(node):
            node = parent
        start, end = node.byte_range
        while decorator := self._just_before(self._decorators, start):
            start = decorator[0]
        while end > start + 1 and self._data[end - 1] in b"\r\n":
            end -= 1
        return start, end

    def _comment_before(self, position: int) -> Span | None:
        start, end = position, None
        while (comment := self._just_before(self._comments, start)) and self._opens_line(comment[0]):
            start, end = comment[0], end or comment[1]
        return None if end is None else (start, end)

    def _just_before(self, spans: Sequence[Span], position: int) -> Span | None:
        """The span that nothing but space, and no blank line, keeps from `position`."""
        index = bisect_left(spans, (position, 0)) - 1
        if index < 0 or not 0 <= position - spans[index][1] <= _MAX_GAP_BYTES:
            return None
        gap = self._data[spans[index][1] - 1 : position]
        return spans[index] if not gap[1:].strip() and gap.count(b"\n") <= 1 else None

    def _opens_line(self, position: int) -> bool:
        return not self._data[self._data.rfind(b"\n", 0, position) + 1 : position].strip(b" \t\xef\xbb\xbf")

    def _names(self, spans: Iterable[Span]) -> tuple[str, ...]:
        return _unique(self.text(span) for span in spans if 0 < span[1] - span[0] <= _MAX_NAME_BYTES)

    def _line(self, position: int) -> int:
        return bisect_left(self._newlines, position) + 1


def _is_alone(node: Node) -> bool:
    neighbours = (node.prev_named_sibling, node.next_named_sibling)
    return not any(other and other.type == node.type for other in neighbours)


def _nest(extents: Sequence[Span]) -> tuple[list[int | None], list[int], list[int | None]]:
    """Each extent's parent; then the positions at which the innermost extent changes, and what it changes to."""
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


def _unique(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))
