"""Where in a file the prompt's words are: the definitions that they name, or else the line that has most of them."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from genome.index.words import Word, tokens, words

_MAX_BYTES = 200_000
_LONG_DEFINITION = 100  # in more lines than this, the one that matches says more than the range
_CLOSE_TO_BEST = 0.6


class Location(NamedTuple):
    symbol: str
    """Empty for a line that is in no definition."""
    start: int
    end: int


def named_definitions(
    definitions: Sequence[Location], rarity: Mapping[Word, float], limit: int
) -> list[Location]:
    """The definitions whose names best match the prompt. `rarity` weighs each of its words."""

    def match(symbol: str) -> float:
        parts = set(words(symbol))
        shared = parts & rarity.keys()
        return math.fsum(rarity[word] for word in shared) * len(shared) / len(parts) if shared else 0

    longest_first = sorted(definitions, key=lambda each: each.start - each.end)
    scored = sorted(((match(each.symbol), each) for each in longest_first), key=lambda pair: -pair[0])
    best: dict[str, Location] = {}
    for score, each in scored:
        if score and score >= _CLOSE_TO_BEST * scored[0][0] and len(best) < limit:
            best.setdefault(each.symbol, each)
    return list(best.values())


def best_line(text: bytes, definitions: Sequence[Location], rarity: Mapping[Word, float]) -> list[Location]:
    """The smallest definition around the line that best matches the prompt, or that line, or nothing."""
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
    if not any(scores):
        return []
    number = scores.index(max(scores)) + 1
    around = [each for each in definitions if each.start <= number <= each.end]
    inner = min(around, key=lambda each: each.end - each.start, default=Location("", number, number))
    return [inner if inner.end - inner.start < _LONG_DEFINITION else Location(inner.symbol, number, number)]
