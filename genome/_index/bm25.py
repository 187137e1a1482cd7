"""BM25 over word counts, in pure Python: numpy takes too long to import for a hook."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from typing import TypeVar

from genome._index.words import Word

K = TypeVar("K")
Matches = tuple[int, Mapping[Word, int]]
"""A document's length, and how often it has each word of the query."""

_BM25_SATURATION = 1.2
_BM25_LENGTH = 0.75


def rarities(documents: Mapping[K, Matches], count: int = 0) -> dict[Word, float]:
    """The inverse document frequency of each word that matches at all, among `count` documents or else these."""
    count = count or len(documents)
    holders = Counter(chain.from_iterable([found for _, found in documents.values()]))
    return {word: math.log(1 + (count - held + 0.5) / (held + 0.5)) for word, held in holders.items()}


def bm25(documents: Mapping[K, Matches]) -> dict[K, float]:
    """The score of each document that matches at all."""
    return _scores(documents, len(documents), sum([length for length, _ in documents.values()]))


def bm25_of_words(documents: Mapping[K, tuple[Word, ...]], query: frozenset[Word]) -> dict[K, float]:
    """The same for short documents, each given as its words."""
    matching = {
        key: (len(document), {word: document.count(word) for word in query.intersection(document)})
        for key, document in documents.items()
        if not query.isdisjoint(document)
    }
    return _scores(matching, len(documents), sum(map(len, documents.values())))


def _scores(documents: Mapping[K, Matches], count: int, total_length: int) -> dict[K, float]:
    mean_length = total_length / (count or 1)
    rarity = rarities(documents, count)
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
