"""Scoring chunks for a request with a pattern: which would the agent read after seeing these matches?"""

from collections import Counter
from collections.abc import Mapping, Set

import numpy as np
from numpy.typing import NDArray

from evidence.index.chunk_index import ChunkIndex, Scores, best_first
from evidence.rank.links import Links
from evidence.rank.question import word_scores
from evidence.rank.recent_work import RecentWork

# A softmax fit on the search runs of the tuning repositories in benchmarks/evidence_sessions.py, rounded.
_NEAR_MATCH, _NEAR_RARE_MATCH, _NEAR_BYTES = 0.6, 1.3, 1400
_PATTERN_WORDS, _QUESTION_WORDS = 0.8, 1.1
_NOT_SOURCE = -0.5
_FILE_MATCHES, _FILE_WORDS, _PATH_WORDS = 1.1, 1.2, 0.7
_FILE_SIZE, _FILE_SIZE_OFFSET = -0.8, 500
_CHURN = 0.3
_IN_PATHS, _IN_PATHS_WITH_NO_MATCH = 2.0, 4.0
# Set by hand, so that matches come first and a function elsewhere that they call still gets in.
_FIRST_MATCHES = 3
_LINKED, _LINK_SEEDS = 0.2, 4


def grep_mass(
    corpus: ChunkIndex,
    question: str,
    words: str,
    matched: Mapping[int, Set[str]],
    inside: NDArray[np.bool_] | None,
    recent: RecentWork,
    is_not_source: NDArray[np.bool_],
) -> Scores:
    """Each chunk's mass. It is 0 in a file with no match and no word of the request, unless a link leads there.

    `words` are the pattern's, `matched` has the texts that it matched in each chunk, and `inside` marks the
    chunks in the caller's paths.
    """
    if not len(corpus):
        return np.zeros(0)
    pattern_scores, question_scores = word_scores(corpus, words), word_scores(corpus, question)
    rarity = _match_rarity(corpus, matched)
    file_matches, file_words = _best_in_file(corpus, rarity) > 0, _best_in_file(corpus, pattern_scores)
    by_file = (
        _FILE_SIZE * np.log(np.add.reduceat(corpus.rows["size"], corpus.file_starts) + _FILE_SIZE_OFFSET)
        + _CHURN * recent.log_churn()
        + _PATH_WORDS * recent.path_scores(f"{words} {question}")
    )
    scores = (
        _NEAR_MATCH * _nearness(corpus, np.sign(rarity))
        + _NEAR_RARE_MATCH * _nearness(corpus, rarity)
        + _PATTERN_WORDS * pattern_scores
        + _QUESTION_WORDS * question_scores
        + _NOT_SOURCE * is_not_source
        + _FILE_MATCHES * file_matches
        + _FILE_WORDS * file_words
        + by_file[corpus.file_of]
    )
    if inside is not None:
        scores += (_IN_PATHS if file_matches[inside].any() else _IN_PATHS_WITH_NO_MATCH) * inside
    is_relevant = file_matches | (file_words > 0) | (_best_in_file(corpus, question_scores) > 0)
    return _matches_first(_with_links(corpus, np.exp(scores - scores.max()) * is_relevant), rarity > 0)


def _best_in_file(corpus: ChunkIndex, scores: Scores) -> Scores:
    return np.maximum.reduceat(scores, corpus.file_starts)[corpus.file_of]


def _match_rarity(corpus: ChunkIndex, texts: Mapping[int, Set[str]]) -> Scores:
    """Above 0 for each chunk with a match. Of `a|b`, the one that matches in fewer chunks counts for more."""
    counts = Counter(text for each in texts.values() for text in each)
    rarity = np.zeros(len(corpus))
    rarity[list(texts)] = [min(map(counts.__getitem__, each)) ** -0.5 for each in texts.values()]
    return rarity


def _nearness(corpus: ChunkIndex, weights: Scores) -> Scores:
    """A chunk's own weight, or more if a heavier one of its file is near: weights fall with the bytes between."""
    sizes = corpus.rows["size"].astype(np.float64)
    # Each file is set far from the one before, so that one running maximum serves for all.
    ends = np.cumsum(sizes) / _NEAR_BYTES + 1000 * corpus.file_of
    starts = ends - sizes / _NEAR_BYTES
    middles = (starts + ends) / 2
    logs = np.log(weights, out=np.full(len(corpus), -np.inf), where=weights > 0)
    before = np.r_[-np.inf, np.maximum.accumulate(logs + middles)[:-1]] - starts
    after = np.r_[np.maximum.accumulate((logs - middles)[::-1])[::-1][1:], -np.inf] + ends
    near: Scores = np.exp(np.maximum(logs, np.maximum(before, after)))
    return near


def _with_links(corpus: ChunkIndex, own: Scores) -> Scores:
    mass, links = own.copy(), Links(corpus, own)
    for seed in best_first(own, _LINK_SEEDS).tolist():
        if neighbours := links.around(seed):
            weights = np.array(list(neighbours.values()))
            mass[list(neighbours)] += _LINKED * own[seed] * weights / (weights.sum() + 1)
    return mass


def _matches_first(mass: Scores, has_match: NDArray[np.bool_]) -> Scores:
    """The best few chunks with a match are raised just above the best without one, and keep their order."""
    first = best_first(np.where(has_match, mass, -np.inf), _FIRST_MATCHES)
    raised = mass.copy()
    raised[first] = np.maximum(mass[first], mass[~has_match].max(initial=0) + mass[first] / 1000)
    return raised
