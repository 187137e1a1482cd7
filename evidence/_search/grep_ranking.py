"""Scoring chunks for a request with a pattern: which would the agent read after seeing these matches?"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from evidence._search.chunk_index import ChunkIndex, Scores, best_first
from evidence._search.focus import Focus
from evidence._search.links import Links

# A softmax fit on agents' search runs, rounded: docs/benchmarks.md names the repositories. The fit gave `_MATCH` and
# `_LINKED` next to nothing. They are set by hand, so that matches come first and a callee elsewhere still gets in.
_MATCH, _RARE_MATCH = 0.5, 0.5
_NEAR_MATCH, _NEAR_BYTES = 1.5, 1200
_WORDS, _FILE_WORDS = 1.2, 0.75
_IN_PATHS = 3.0
_NOT_SOURCE = -0.3
_FILE_SIZE, _FILE_SIZE_OFFSET = -0.65, 500
_LINKED, _LINK_SEEDS = 0.2, 4


def grep_mass(corpus: ChunkIndex, focus: Focus, bm25: Scores, is_not_source: NDArray[np.bool_]) -> Scores:
    """Each chunk's mass. It is 0 for one with no word of the request, in a file with no match."""
    if not len(corpus):
        return np.zeros(0)
    rarity = _match_rarity(corpus, focus)
    near = _nearness(corpus, np.flatnonzero(rarity))
    words = bm25 / (bm25.max() or 1)
    file_sizes = np.add.reduceat(corpus.rows["size"], corpus.file_starts)
    by_file = _FILE_WORDS * np.maximum.reduceat(words, corpus.file_starts)
    by_file += _FILE_SIZE * np.log(file_sizes + _FILE_SIZE_OFFSET)
    scores = (
        _MATCH * (rarity > 0)
        + _RARE_MATCH * rarity
        + _NEAR_MATCH * near
        + _WORDS * words
        + _NOT_SOURCE * is_not_source
        + _IN_PATHS * (0 if focus.inside is None else focus.inside)
        + by_file[corpus.file_of]
    )
    own: Scores = np.exp(scores - scores.max()) * ((bm25 > 0) | (near > 0))
    mass, links = own.copy(), Links(corpus, own)
    for seed in best_first(own, _LINK_SEEDS).tolist():
        if neighbours := links.around(seed):
            weights = np.array(list(neighbours.values()))
            mass[list(neighbours)] += _LINKED * own[seed] * weights / (weights.sum() + 1)
    return mass


def _match_rarity(corpus: ChunkIndex, focus: Focus) -> Scores:
    """Above 0 for each chunk with a match. Of `a|b`, the one that matches in fewer chunks counts for more."""
    texts = {number: {match.text.lower() for match in matches} for number, matches in focus.matches.items()}
    counts = Counter(text for each in texts.values() for text in each)
    rarity = np.zeros(len(corpus))
    rarity[list(texts)] = [min(map(counts.__getitem__, each)) ** -0.5 for each in texts.values()]
    return rarity


def _nearness(corpus: ChunkIndex, matching: NDArray[np.intp]) -> Scores:
    """1 for a chunk with a match, falling with the bytes to the nearest such chunk of its file."""
    near = np.zeros(len(corpus))
    if len(matching):
        sizes = corpus.rows["size"].astype(np.int64)
        ends = np.cumsum(sizes)
        starts, following = ends - sizes, matching.searchsorted(np.arange(len(corpus)))
        for side in (following - 1, following):
            other = matching[side.clip(0, len(matching) - 1)]
            middle = ends[other] - sizes[other] / 2
            distance = np.maximum(starts - middle, middle - ends).clip(0)
            near = np.maximum(
                near, np.exp(-distance / _NEAR_BYTES) * (corpus.file_of[other] == corpus.file_of)
            )
    return near
