"""What a request points at: the files in `path`, the lines that `grep` matches, and the definitions that it names."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from agent_hooks import InputError
from agent_hooks.base.terminal import one_line
from evidence.index.chunk_index import ChunkIndex
from evidence.index.chunks import MAX_FUNCTION_BYTES, Chunk
from evidence.index.file_index import DEFINES
from evidence.index.scope import BINARY, Scope
from evidence.index.terms import named_symbols
from evidence.lookup.definitions import Definitions
from evidence.lookup.grep import Matches, find_matches, pattern_words
from evidence.lookup.not_searched import why_not_searched
from evidence.lookup.paths import chunks_of, find_file, find_files
from evidence.values import Note, Request
from genome.files.extensions import is_source
from replay_corpus.base.deadline import Deadline

_IDENTIFIER = re.compile(r"\s*`?([\w$]+(?:(?:\.|::)[\w$]+)*)(?:\(\))?`?\s*")
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-Z]\w{2,}")
_FILE_NAME = re.compile(r"(?<![\w-])([\w-]++)\.[a-z]{2,3}\b")
_MAX_DEFINITIONS = 8
_MAX_NAMES, _MAX_NAMESAKES = 12, 3
_MAX_FILES_OF_A_FOLDER = 12
_RANKED_LINES_PER_FILE = 500
_HINTS = {r"\n": "A match cannot span lines.", r"\|": "For either of two, write `a|b` with no backslash."}
"""For a pattern that matches nothing, by the syntax that may be the cause."""


@dataclass
class Focus:
    inside: NDArray[np.bool_] | None = None
    """For each chunk, whether `path` covers it. None if no path was given."""
    named_files: list[str] = field(default_factory=list)
    """The indexed files that `path` names one by one."""
    nearby_files: list[str] = field(default_factory=list)
    """The indexed files of the small folders and narrow globs in `path`."""
    pattern: str = ""
    matches: Matches = field(default_factory=Matches)
    matched_texts: dict[int, set[str]] = field(default_factory=dict)
    """What the pattern matched, in lower case, by the chunk that the line is in or after."""
    is_widened: bool = False
    """Nothing matched in `path`, so the matches are from elsewhere."""
    definitions: list[tuple[str, Chunk]] = field(default_factory=list)
    """Of the identifier that is the whole question or the whole pattern."""
    mentioned: list[tuple[str, Chunk]] = field(default_factory=list)
    """The definitions of the other names in the request."""
    notes: list[Note] = field(default_factory=list)


def find_focus(
    request: Request,
    scope: Scope,
    corpus: ChunkIndex,
    definitions: Definitions,
    deadline: Deadline,
    *,
    supplied: bool,
) -> Focus:
    """Raises `InputError` if no path that was given exists. `deadline` limits the pattern.

    If the caller `supplied` the candidates, the pattern is looked for only in their files.
    """
    focus = Focus(pattern=request.grep)
    files = _add_paths(focus, request, scope, corpus)
    if request.grep:
        everything = corpus.paths if supplied else scope.snapshot.files
        _add_matches(
            focus, scope, corpus, [path for path in everything if path in files or not files], deadline
        )
    if named := _IDENTIFIER.fullmatch(request.grep.replace(r"\b", "") or request.question):
        found = definitions.find(named[1].replace("::", "."))
        inside = [each for each in found if each[0] in files]
        meant = inside if focus.inside is not None and (inside or request.grep) else found
        if request.grep:  # a mock in a test is among the matches, and needs no place at the top
            meant = _source_if_any(scope, meant)
        focus.definitions = [
            (path, _first_part(corpus, path, chunk)) for path, chunk in meant[:_MAX_DEFINITIONS]
        ]
    focus.mentioned = list(_mentioned(request, scope, corpus, definitions, files))
    return focus


def _first_part(corpus: ChunkIndex, path: str, definition: Chunk) -> Chunk:
    """The definition, or its first part if the whole would crowd a packet."""
    if definition.size <= MAX_FUNCTION_BYTES:
        return definition
    parts = map(corpus.chunk, chunks_of(corpus, path))
    return next((part for part in parts if part.end_byte > definition.start_byte), definition)


def _mentioned(
    request: Request, scope: Scope, corpus: ChunkIndex, definitions: Definitions, files: set[str]
) -> Iterator[tuple[str, Chunk]]:
    """One in a test counts only if there is none in source.

    Of several with one name, those come first whose class the request names, and then those in `path`.
    """
    text = _without_extensions(f"{pattern_words(request.grep)} {request.question}", corpus.paths)
    names = list(dict.fromkeys([*named_symbols(text), *_CAPITALISED.findall(text)]))
    functions = [name for name in names if len(corpus.holders(DEFINES + name))]
    for name in list(dict.fromkeys([*functions, *names]))[:_MAX_NAMES]:
        numbers = corpus.holders(DEFINES + name)[:100].tolist()
        found = [(corpus.path(n), corpus.chunk(n)) for n in numbers] or definitions.find(name)
        found = _source_if_any(scope, found)
        found.sort(key=lambda each: (not (each[1].owner and each[1].owner in text), each[0] not in files))
        yield from found[:_MAX_NAMESAKES]


def _source_if_any(scope: Scope, definitions: list[tuple[str, Chunk]]) -> list[tuple[str, Chunk]]:
    """Those in source, or all of them if none is."""
    return [each for each in definitions if scope.roles.get(each[0]) == "source"] or definitions


def _without_extensions(text: str, paths: Sequence[str]) -> str:
    """The `ts` of `queries.ts` names no definition, if there is such a file."""
    names = {path.rpartition("/")[2] for path in paths} if _FILE_NAME.search(text) else ()
    return _FILE_NAME.sub(lambda found: found[1] if found[0] in names else found[0], text)


def _add_paths(focus: Focus, request: Request, scope: Scope, corpus: ChunkIndex) -> set[str]:
    """Returns the files that `path` covers. A path that starts with `!` leaves files out, as in ripgrep."""
    snapshot, indexed = scope.snapshot, corpus.file_numbers
    negated = [path for path in request.paths if path.startswith("!") and not find_file(snapshot, path)]
    excluded = {file for path in negated for file in find_files(snapshot, path[1:])}
    found = {path: find_files(snapshot, path) for path in request.paths if path not in negated}
    if unknown := one_line(", ".join(path for path in found if not found[path]), 300):
        if snapshot.complete and not any(found.values()):
            raise InputError(f"no file is in {unknown}, or git ignores it")
        focus.notes.append(Note(f"No file is in {unknown}."))
    groups = found.values() if found or not negated else [list(snapshot.files)]
    files = {file for group in groups for file in group} - excluded
    if excluded and not files:
        raise InputError("the paths that start with `!` leave out every file")
    for group in groups:
        if len(group) <= _MAX_FILES_OF_A_FOLDER:
            kept = [file for file in group if file in files and file in indexed]
            (focus.named_files if len(group) == 1 else focus.nearby_files).extend(kept)
    if not files.isdisjoint(indexed):
        focus.inside = np.array([path in files for path in corpus.paths], bool)[corpus.file_of]
    if not request.grep:  # a pattern also reads the files that are not indexed
        focus.notes += _unsearched_paths(scope, corpus, found)
    return files


def _unsearched_paths(scope: Scope, corpus: ChunkIndex, found: dict[str, list[str]]) -> Iterator[Note]:
    for path, files in found.items():
        if files and corpus.file_numbers.keys().isdisjoint(files):
            reason = why_not_searched(scope, files[0]) or "it has no text"
            yield Note(
                f"Nothing in {one_line(path, 200)} is searched ({reason}). A file can still be opened."
            )


def _add_matches(
    focus: Focus, scope: Scope, corpus: ChunkIndex, paths: list[str], deadline: Deadline
) -> None:
    found = find_matches(scope, paths, focus.pattern, deadline)
    if found.complete and not found.files:
        outside = sorted(corpus.file_numbers.keys() - paths)
        if (elsewhere := find_matches(scope, outside, focus.pattern, deadline)).files:
            found = Matches(elsewhere.files, found.unread, elsewhere.complete)
            focus.is_widened = True
            focus.notes.append(Note("The pattern matches nothing in `path`, only elsewhere."))
    if not found.complete:
        focus.notes.append(Note("The pattern ran out of time, so matches may be missing: use a simpler one."))
    elif not found.files:
        hints = [hint for syntax, hint in _HINTS.items() if syntax in focus.pattern]
        focus.notes.append(Note(" ".join(["The pattern matches no line of the searched files.", *hints])))
    # A pattern cannot match UTF-16 that has no byte order mark, so the answer names such source.
    without_chunks = (corpus.entries.keys() - corpus.file_numbers.keys()).intersection(paths)
    files = scope.snapshot.texts(sorted(filter(is_source, without_chunks)))
    found.unread.update({file.path: BINARY for file in files if file.kind == "binary"})
    focus.matches = found
    for path, (file, lines) in found.files.items():
        if numbers := chunks_of(corpus, path):
            starts = [chunk.start_byte for chunk in corpus.chunks_in(path)]
            for line in lines[:_RANKED_LINES_PER_FILE]:
                number = numbers[max(0, bisect_right(starts, file.place(line.number).start) - 1)]
                focus.matched_texts.setdefault(number, set()).add(line.matched.lower())
