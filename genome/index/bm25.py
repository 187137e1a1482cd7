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


def rarities(documents: Mapping[K, Matches], count: int | None = None) -> dict[Word, float]:
    """Of each word that matches at all. `count` is the number of documents, if only those that match are given."""
    holders = Counter(chain.from_iterable([found for _, found in documents.values()]))
    return {word: rarity(held, count or len(documents)) for word, held in holders.items()}


def bm25(documents: Mapping[K, Matches]) -> dict[K, float]:
    """The score of each document that matches at all. The best is 1."""
    return _scores(documents, len(documents), sum([length for length, _ in documents.values()]))


def bm25_of_words(documents: Mapping[K, tuple[Word, ...]], query: frozenset[Word]) -> dict[K, float]:
    """The same for short documents, each given as its words."""
    is_wanted, lacks_all = query.__contains__, query.isdisjoint
    matching = {
        key: (len(words), {word: words.count(word) for word in filter(is_wanted, words)})
        for key, words in documents.items()
        if not lacks_all(words)
    }
    return _scores(matching, len(documents), sum(map(len, documents.values())))


def _scores(documents: Mapping[K, Matches], count: int, total_length: int) -> dict[K, float]:
    weights, mean_length = rarities(documents, count), total_length / (count or 1)
    scores = {}
    for key, (length, found) in documents.items():
        if found:
            damping = K1 * (1 - B + B * length / mean_length)
            scores[key] = math.fsum(
                [weights[word] * times / (times + damping) for word, times in found.items()]
            )
    return scaled(scores)


def scaled(scores: Mapping[K, float]) -> dict[K, float]:
    best = max(scores.values(), default=0)
    return {key: score / best for key, score in scores.items()} if best else {}
