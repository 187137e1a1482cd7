"""Scoring the best chunks again, by their links to the top few and by the words that the top chunk lacks."""

from collections.abc import Callable, Sequence

import numpy as np

from evidence.index.chunk_index import ChunkIndex, Scores, best_first
from evidence.index.terms import count_terms
from evidence.rank.links import Links

# A softmax fit on the tuning questions of benchmarks/evidence_questions.py, rounded.
_FIRST_SCORE, _FIRST_LEXICAL_SCORE = 0.8, 0.55
_ADJUSTMENTS = 0.6  # lower than the fit's: the labels are all functions, and a constant may be an answer too
_CALLEE, _CALLER = 0.3, 0.18
_OTHER_WORDS, _FILE_WORDS = 1.0, 1.2

_RERANKED, _LINK_SEEDS = 200, 16
_LINK_FLOOR = 0.003


def rerank(
    corpus: ChunkIndex, question: str, mass: Scores, bm25: Scores, adjustments: Scores, *, is_lexical: bool
) -> Scores:
    """The logarithm of each chunk's new mass. It is minus infinity for all but the best few hundred."""
    scores = np.full(len(corpus), -np.inf)
    if not len(best := best_first(np.where(mass > 0, mass, -np.inf), _RERANKED)):
        return scores
    shares = mass / mass[best].sum()
    links, seeds = Links(corpus, shares), best[:_LINK_SEEDS].tolist()
    terms = count_terms(question)
    matched = (
        _OTHER_WORDS * corpus.bm25(term for term in terms if best[0] not in corpus.holders(term))
        + _FILE_WORDS * np.maximum.reduceat(bm25, corpus.file_starts)[corpus.file_of]
    )
    evidence = (
        _ADJUSTMENTS * adjustments
        + _CALLEE * _linked(shares, seeds, links.callees)
        + _CALLER * _linked(shares, seeds, links.callers)
        + matched / (bm25.max() or 1)
    )
    weight = _FIRST_LEXICAL_SCORE if is_lexical else _FIRST_SCORE
    scores[best] = weight * np.log(shares[best]) + evidence[best]
    return scores


def _linked(shares: Scores, seeds: Sequence[int], neighbours: Callable[[int], list[int]]) -> Scores:
    """How much score each chunk gets from the `seeds`, which share theirs among their neighbours."""
    reached = np.zeros(len(shares))
    for seed in seeds:
        others = sorted(set(neighbours(seed)) - {seed})
        reached[others] += shares[seed] / (1 + len(others)) ** 0.5
    return np.log1p(reached / _LINK_FLOOR)
