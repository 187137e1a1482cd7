"""BM25 over word counts, in pure Python: numpy takes too long to import for a hook."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from typing import TypeVar

from genome.index.words import Word

K = TypeVar("K")
Matches = tuple[int, Mapping[Word, int]]
"""A document's length, and how often it has each word of the query."""

_BM25_SATURATION = 1.2
_BM25_LENGTH = 0.75


def rarities(documents: Mapping[K, Matches]) -> dict[Word, float]:
    """The inverse document frequency of each word that matches at all."""
    holders = Counter(chain.from_iterable([found for _, found in documents.values()]))
    return _rarities(holders, len(documents))


def bm25(documents: Mapping[K, Matches]) -> dict[K, float]:
    """The score of each document that matches at all."""
    total_length = sum([length for length, _ in documents.values()])
    return _scores(documents, rarities(documents), total_length / (len(documents) or 1))


def bm25_of_words(documents: Mapping[K, tuple[Word, ...]], query: frozenset[Word]) -> dict[K, float]:
    """The same for short documents, each given as its words. Many match alike, and those are scored once."""
    is_wanted, lacks_all = query.__contains__, query.isdisjoint
    ways = {
        key: (len(words), *filter(is_wanted, words))
        for key, words in documents.items()
        if not lacks_all(words)
    }
    matches = {}
    holders: Counter[Word] = Counter()
    for way, count in Counter(ways.values()).items():
        found = way[1:]
        matches[way] = way[0], {word: found.count(word) for word in found}
        for word in matches[way][1]:
            holders[word] += count
    mean_length = sum(map(len, documents.values())) / (len(documents) or 1)
    scores = _scores(matches, _rarities(holders, len(documents)), mean_length)
    return dict(zip(ways, map(scores.__getitem__, ways.values()), strict=True))


def _rarities(holders: Mapping[Word, int], count: int) -> dict[Word, float]:
    return {word: math.log(1 + (count - held + 0.5) / (held + 0.5)) for word, held in holders.items()}


def _scores(
    documents: Mapping[K, Matches], rarity: Mapping[Word, float], mean_length: float
) -> dict[K, float]:
    scores = {}
    for key, (length, found) in documents.items():
        if found:
            damping = _BM25_SATURATION * (1 - _BM25_LENGTH + _BM25_LENGTH * length / mean_length)
            scores[key] = math.fsum(
                [rarity[word] * times / (times + damping) for word, times in found.items()]
            )
    return scaled(scores)


def scaled(scores: Mapping[K, float]) -> dict[K, float]:
    best = max(scores.values(), default=0)
    return {key: score / best for key, score in scores.items()} if best else {}
