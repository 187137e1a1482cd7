"""Scoring the best chunks again, by what the very best ones call, are called by, and leave unanswered."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from evidence.index.chunk_index import ChunkIndex, Scores, best_first
from evidence.index.terms import count_terms
from evidence.rank.links import Links
from genome.index.words import parts

# A softmax fit on the tuning questions of benchmarks/evidence_questions.py, rounded.
_FIRST_SCORE, _FIRST_LEXICAL_SCORE = 0.8, 0.55
_ADJUSTMENTS = 0.6  # lower than the fit's: the labels are all functions, and a constant may be an answer too
_CALLEE, _CALLER = 0.3, 0.18
_OTHER_WORDS, _FILE_WORDS = 1.0, 1.2
_JOINED_WORDS, _ABBREVIATION = 0.7, 0.35

_RERANKED, _LINK_SEEDS = 200, 16
_LINK_FLOOR = 0.003
_ABBREVIATION_LETTERS = range(3, 8)
_USUAL_TERMS = 12
"""In a longer text, more names look like abbreviations by chance."""
_WORD = re.compile(r"\w+")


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
    words = [word for token in _WORD.findall(question) for word in parts(token)]
    joined = count_terms(" ".join(f"{a}{b} {b}{a}" for a, b in pairwise(words)))
    matched = (
        _OTHER_WORDS * corpus.bm25(term for term in terms if best[0] not in corpus.holders(term))
        + _JOINED_WORDS * corpus.bm25(term for term in joined if term not in terms)
        + _FILE_WORDS * np.maximum.reduceat(bm25, corpus.file_starts)[corpus.file_of]
    )
    evidence = (
        _ADJUSTMENTS * adjustments
        + _CALLEE * _linked(shares, seeds, links.callees)
        + _CALLER * _linked(shares, seeds, links.callers)
        + matched / (bm25.max() or 1)
    )
    scores[best] = (
        (_FIRST_LEXICAL_SCORE if is_lexical else _FIRST_SCORE) * np.log(shares[best])
        + _ABBREVIATION * _abbreviations(corpus, best.tolist(), words) / max(1, len(terms) / _USUAL_TERMS)
        + evidence[best]
    )
    return scores


def _linked(shares: Scores, seeds: Sequence[int], neighbours: Callable[[int], list[int]]) -> Scores:
    """How much of the seeds' share reaches each chunk. A seed with few neighbours gives each of them more."""
    reached = np.zeros(len(shares))
    for seed in seeds:
        others = sorted(set(neighbours(seed)) - {seed})
        reached[others] += shares[seed] / (1 + len(others)) ** 0.5
    return np.log1p(reached / _LINK_FLOOR)


def _abbreviations(corpus: ChunkIndex, numbers: Sequence[int], words: Sequence[str]) -> Scores:
    """For each chunk, the rarity of the words in its name that shorten the question's: `env` for `environment`."""
    meaningful = [word for word in dict.fromkeys(words) if count_terms(word)]
    starts = {word[:size] for word in meaningful for size in _ABBREVIATION_LETTERS if size < len(word) - 1}
    starts -= count_terms(" ".join(meaningful)).keys()
    names = (count_terms(corpus.chunk(number).name) for number in numbers)
    return np.array([sum(corpus.rarity(term) for term in name if term in starts) for name in names], float)
