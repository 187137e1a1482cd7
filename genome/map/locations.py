"""The lines to point at in a file: the definitions that the prompt names, or else the best matching line."""

import marshal
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from genome.files.notebook import is_notebook
from genome.index.index import Index
from genome.index.words import Word, tokens, words
from genome.map.ranking import Ranking
from replay_corpus.base.deadline import Deadline

_MAX_BYTES = 200_000
_MAX_SYMBOL_CHARS = 60
_SYMBOLS_PER_FILE = 2
_LONG_DEFINITION = 100  # past this many lines, the matching line is a better hint than the whole range
_SHORT_CONSTANT = 5
_CLOSE_TO_BEST = 0.6


class Location(NamedTuple):
    symbol: str
    """Empty for a line that is in no definition."""
    start: int
    end: int


class _Definitions(NamedTuple):
    code: Sequence[Location] = ()
    constants: Sequence[Location] = ()
    """Variables of a few lines. One is worth pointing at only if the prompt has every word of its name."""


def locate(
    index: Index, ranking: Ranking, paths: Sequence[str], deadline: Deadline
) -> dict[str, list[Location]]:
    """What matches the prompt in each file, or else its most used symbol."""
    paths = [
        path for path in paths if not is_notebook(path)
    ]  # the lines of its JSON mean nothing to a reader
    parsed, rarity = _definitions(index, ranking, paths, deadline), ranking.rarity
    code, found = {}, {}
    for path in paths:
        code[path], constants = parsed.get(path, _Definitions())
        named = [each for each in constants if _is_spelled_out(each.symbol, rarity)]
        found[path] = _best_definitions([*code[path], *named], rarity)
    unmatched = [path for path in paths if not found[path] and path in ranking.signals.content]
    for file in deadline.during(ranking.snapshot.texts(unmatched)):
        found[file.path] = _best_line(file.text, code[file.path], rarity)
    for path in paths:
        by_name = {each.symbol: each for each in reversed(code[path])}
        found[path] = found[path] or [by_name[name] for name in ranking.symbols(path) if name in by_name][:1]
    return found


def _definitions(
    index: Index, ranking: Ranking, paths: Sequence[str], deadline: Deadline
) -> dict[str, _Definitions]:
    """They are cached apart from the outlines, whose decoder takes too long to import for a hook."""

    def make(missing: list[str]) -> Iterator[tuple[str, bytes]]:
        for path, outline in index.outlines(ranking.snapshot, missing, deadline).items():
            rows = [(each.kind, each.name, each.start_line, each.end_line) for each in outline.definitions]
            yield path, marshal.dumps(rows)

    def split(value: bytes) -> _Definitions:
        code, constants = list[Location](), list[Location]()
        for kind, name, start, end in marshal.loads(value):
            if len(name) <= _MAX_SYMBOL_CHARS:
                is_constant = kind == "variable" and end - start < _SHORT_CONSTANT
                (constants if is_constant else code).append(Location(name, start, end))
        return _Definitions(code, constants)

    parsed = [path for path in paths if path in ranking.inputs.graph.symbols]
    values = index.by_blob("definitions and kinds", ranking.snapshot, parsed, make, deadline)
    return {path: split(value) for path, value in values.items()}


def _is_spelled_out(symbol: str, rarity: Mapping[Word, float]) -> bool:
    """Whether the name has several words and the prompt has them all. One word, such as `logger`, matches by chance."""
    parts = words(symbol)[:-1]  # the last is the name as a whole
    return bool(parts) and rarity.keys() >= set(parts)


def _best_definitions(definitions: Sequence[Location], rarity: Mapping[Word, float]) -> list[Location]:
    """The definitions whose names best match the prompt. `rarity` weighs each of its words."""

    def match(symbol: str) -> float:
        parts = set(words(symbol))
        shared = parts & rarity.keys()
        return math.fsum(rarity[word] for word in shared) * len(shared) / len(parts) if shared else 0

    longest_first = sorted(definitions, key=lambda each: each.start - each.end)
    scored = sorted(((match(each.symbol), each) for each in longest_first), key=lambda pair: -pair[0])
    best: dict[str, Location] = {}
    for score, each in scored:
        if score and score >= _CLOSE_TO_BEST * scored[0][0] and len(best) < _SYMBOLS_PER_FILE:
            best.setdefault(each.symbol, each)
    return list(best.values())


def _best_line(text: bytes, definitions: Sequence[Location], rarity: Mapping[Word, float]) -> list[Location]:
    """The smallest definition around the line that best matches the prompt, or else that line.

    In a file that defines something, lines outside the definitions are passed over: they are imports and constants.
    """
    text = text[:_MAX_BYTES]
    matching = {
        token: found
        for token in set(tokens(text))
        if (found := rarity.keys() & words(token.decode(errors="replace")))
    }
    scores = [
        math.fsum(map(rarity.__getitem__, set().union(*map(matching.__getitem__, hits)))) if hits else 0
        for hits in map(set(matching).intersection, map(tokens, text.split(b"\n")))
    ]
    if definitions:
        inside = {number for each in definitions for number in range(each.start, each.end + 1)}
        scores = [score if number in inside else 0 for number, score in enumerate(scores, 1)]
    if not any(scores):
        return []
    number = scores.index(max(scores)) + 1
    around = [each for each in definitions if each.start <= number <= each.end]
    inner = min(around, key=lambda each: each.end - each.start, default=Location("", number, number))
    return [inner if inner.end - inner.start < _LONG_DEFINITION else Location(inner.symbol, number, number)]
