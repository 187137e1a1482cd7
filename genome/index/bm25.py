"""BM25 over word counts, in pure Python: numpy takes too long to import for a hook.

Lecter scores its chunks with numpy, using the same `rarity` and constants.
"""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from typing import TypeVar

from genome.index.words import Word

K = TypeVar("K")
Matches = tuple[int, Mapping[Word, int]]
"""A document's length, and how often it has each word of the query."""

K1, B = 1.2, 0.75
"""The usual values: how soon repeats of a word stop counting, and how much a document's length counts."""


def rarity(holders: int, documents: int) -> float:
    """The inverse document frequency of a word that `holders` of the documents have."""
    return math.log(1 + (documents - holders + 0.5) / (holders + 0.5))


def rarities(documents: Mapping[K, Matches]) -> dict[Word, float]:
    """Of each word that matches at all."""
    holders = Counter(chain.from_iterable([found for _, found in documents.values()]))
    return {word: rarity(count, len(documents)) for word, count in holders.items()}


def bm25(documents: Mapping[K, Matches]) -> dict[K, float]:
    """The score of each document that matches at all. The best is 1."""
    weights = rarities(documents)
    mean_length = sum([length for length, _ in documents.values()]) / (len(documents) or 1)
    scores = {}
    for key, (length, found) in documents.items():
        if found:
            damping = K1 * (1 - B + B * length / mean_length)
            scores[key] = math.fsum(
                [weights[word] * times / (times + damping) for word, times in found.items()]
            )
    return scaled(scores)


def bm25_of_words(documents: Mapping[K, tuple[Word, ...]], query: frozenset[Word]) -> dict[K, float]:
    """The same for short documents, each given as its words."""
    lacks_all, nothing = query.isdisjoint, dict[Word, int]()
    return bm25(
        {
            key: (
                len(words),
                nothing if lacks_all(words) else {word: words.count(word) for word in words if word in query},
            )
            for key, words in documents.items()
        }
    )


def scaled(scores: Mapping[K, float]) -> dict[K, float]:
    best = max(scores.values(), default=0)
    return {key: score / best for key, score in scores.items()} if best else {}
