"""Outlining one file with tree-sitter. A grammar can hang or crash, so the index calls this in a worker."""

import pkgutil
import re
from collections import defaultdict
from functools import cache
from operator import attrgetter

import tree_sitter
from tree_sitter import Node

from genome.files.text import read_text
from genome.parsing.definitions import Marks, Span, build_outline
from genome.parsing.languages import QUERIES, Language, language_of, source_language
from genome.parsing.outline import Outline
from genome.parsing.repair import better_marks, without_errors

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
_ENDS = {"}", "end", "fi", "done", '"', "'", "`", "*/"}
_SPREADS = re.compile(rb"[{}\"'`\n]|/\*")
_byte_range = attrgetter("byte_range")


def outline(path: str, data: bytes) -> Outline:
    """The outline of a file in UTF-8. Only the extension of `path` matters."""
    language, file = language_of(path), read_text(path, data)
    if language is None or file.kind in ("binary", "minified"):
        return Outline()
    return build_outline(file.code, _marks(language, file.code))


def load_grammar(language: Language) -> tuple[tree_sitter.Parser, tree_sitter.Query] | None:
    """None for a language that is read without one."""
    return _compiled(language.grammar, language.queries) if language.grammar else None


def _marks(language: Language, code: bytes) -> Marks:
    if language.name == "dart":
        from genome.parsing.dart import mark_dart

        return mark_dart(code)
    if language.name in ("vue", "svelte"):
        from genome.parsing.components import find_scripts

        scripts = find_scripts(code)
        marks = _query(source_language(".tsx") if scripts.has_jsx else language, scripts.code)
        marks["import"] += scripts.sources
        marks["reference"] += scripts.tags
        return marks
    if language.family == "c":
        from genome.parsing.macros import without_macros

        code = without_macros(code)
    return _query(language, code)


def _query(language: Language, code: bytes) -> Marks:
    """A construct that the grammar cannot parse may swallow what follows it, so the code is also tried without it."""
    parser, query = _compiled(language.grammar, language.queries)
    root = parser.parse(code).root_node
    marks = _captures(query, root)
    if not (errors := _spreading_errors(root, code)):
        return marks

    def is_sound(piece: bytes) -> bool:
        needs_tag = language.name == "php" and b"<?" not in piece  # without one, PHP reads everything as HTML
        return not parser.parse(b"<?php\n" * needs_tag + piece).root_node.has_error

    if (repaired := without_errors(code, errors, is_sound)) == code:
        return marks
    return better_marks(code, marks, _captures(query, parser.parse(repaired).root_node))


def _spreading_errors(root: Node, code: bytes) -> list[Span]:
    """The errors that may reach beyond their own statement. Most C headers have others, which lose nothing."""
    found, waiting = [], [root] if root.has_error else []
    for node in waiting:
        children = [child for child in node.children if child.has_error]
        lacks_end = any(child.is_missing and child.type in _ENDS for child in children)
        if lacks_end or (node.is_error and _SPREADS.search(code, *node.byte_range)):
            found.append(node.byte_range)
        else:
            waiting += children
    return found


def _captures(query: tree_sitter.Query, root: Node) -> Marks:
    marks: Marks = defaultdict(list)
    for capture, nodes in tree_sitter.QueryCursor(query).captures(root).items():
        whole = map(_with_keywords, nodes) if capture.startswith("definition.") else nodes
        marks[capture] = list(map(_byte_range, whole))
    return marks


@cache
def _compiled(grammar: str, queries: str) -> tuple[tree_sitter.Parser, tree_sitter.Query]:
    loaded = tree_sitter.Language(pkgutil.resolve_name(f"tree_sitter_{grammar}")())
    query = "".join((QUERIES / f"{name}.scm").read_text("utf-8") for name in queries.split())
    return tree_sitter.Parser(loaded), tree_sitter.Query(loaded, query)


def _with_keywords(node: Node) -> Node:
    while (parent := node.parent) and parent.type in _WRAPPERS and _is_only_one(node, parent):
        node = parent
    return node


def _is_only_one(node: Node, parent: Node) -> bool:
    if parent.named_child_count == 1:  # finding a node's neighbours means a walk down from the root
        return True
    neighbours = (node.prev_named_sibling, node.next_named_sibling)
    return not any(other and other.type == node.type for other in neighbours)
