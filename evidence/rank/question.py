"""Scoring chunks for a question. A score is in standard deviations. Its exponential is called the chunk's mass."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from evidence.index.chunk_index import ChunkIndex, Scores, Vector, best_first
from evidence.index.file_index import DEFINES
from evidence.index.terms import count_terms, named_symbols
from evidence.rank.links import Links

# Chosen on the tuning questions of benchmarks/evidence_questions.py.
_LEXICAL = 0.7
_NAMED = 1.5
_BLOCK, _CONSTRUCTOR = -1.0, -1.2
_SAME_FILE, _FILE_SEEDS = 0.5, 8
_OUTSIDE_PATHS, _OUTSIDE_PATHS_AT_LAST = 3.0, 1.0
_SHARPNESS = 0.8
_LINK_PULL, _LINK_SLACK = 0.7, 3.0
_LINK_SEEDS, _HOPS = 24, 3
_PEERS = 1000
_MIN_VECTORS = 16


def word_scores(corpus: ChunkIndex, text: str) -> Scores:
    """BM25 of the text, with the best chunk at 1."""
    bm25 = corpus.bm25(count_terms(text))
    return bm25 / float(bm25.max(initial=0) or 1)


def text_scores(bm25: Scores, question: Vector | None = None, vectors: Mapping[int, Vector] = {}) -> Scores:
    """Lexical and dense scores, fused. A chunk with no vector counts as an average one."""
    peers = best_first(bm25, _PEERS)  # so that a score means the same in a package and in a monorepo
    scores = _standard(bm25, bm25[peers])
    if question is None or len(vectors) < min(_MIN_VECTORS, len(bm25)):
        return np.where(bm25 > 0, scores, -np.inf)
    matrix = np.array(list(vectors.values()), np.float64)
    centre = matrix.mean(axis=0)  # what all of one project's code has in common says nothing
    matrix -= centre
    similarity = matrix @ (question - centre) / (np.linalg.norm(matrix, axis=1) + 1e-9)
    scores *= _LEXICAL
    scores[list(vectors)] += _standard(similarity, similarity)
    return _standard(scores, scores[peers])


def adjustments(corpus: ChunkIndex, question: str) -> Scores:
    """A bonus for a function that the question names, and penalties for blocks and constructors."""
    named = np.zeros(len(corpus))
    for name in named_symbols(question):
        namesakes = corpus.holders(DEFINES + name).tolist()
        meant = [n for n in namesakes[:100] if (owner := corpus.chunk(n).owner) and owner in question]
        named[meant or namesakes] = 1 / max(1, len(meant or namesakes))
    kinds: Scores = _BLOCK * ~corpus.rows["is_function"] + _CONSTRUCTOR * corpus.rows["builds"]
    return _NAMED * named + kinds


def favour(scores: Scores, inside: NDArray[np.bool_] | None) -> Scores:
    """Lowers the scores outside the caller's paths, until their best is well below the best inside."""
    if inside is None:
        return scores
    known = np.isfinite(scores)
    floor = scores[known].min(initial=0) - 1
    scores = np.where(inside & ~known, floor, scores)
    lead = scores[~inside].max(initial=-np.inf) - scores[inside].max()
    return scores - ~inside * (_OUTSIDE_PATHS + max(0.0, lead))


def final_mass(scores: Scores, inside: NDArray[np.bool_] | None) -> Scores:
    """The best is 1. Whatever links added, a chunk outside the caller's paths stays below the best inside them."""
    if not np.isfinite(best := scores.max(initial=-np.inf)):
        return np.zeros(len(scores))
    if inside is not None and np.isfinite(best_inside := scores[inside].max()):
        best = best_inside
        scores = np.where(inside, scores, np.minimum(scores, best - _OUTSIDE_PATHS_AT_LAST))
    mass: Scores = np.exp(scores - best)
    return mass


def spread(corpus: ChunkIndex, scores: Scores) -> Scores:
    """Each chunk's mass, after the best have passed some to the chunks they link to. The best starts with 1."""
    if not len(best := best_first(scores, _FILE_SEEDS)):
        return np.zeros(len(corpus))
    shares = np.exp(scores[best] - scores[best[0]])
    shares /= shares.sum()
    same_file = np.bincount(corpus.file_of[best], shares, len(corpus.paths))[corpus.file_of]
    same_file[best] -= shares
    scores = scores + _SAME_FILE * same_file
    own: Scores = np.exp(_SHARPNESS * (scores - scores.max()))
    # Each top chunk shares its score with linked chunks, weighted by how well they match.
    pull = np.exp(_LINK_PULL * np.clip(scores, -2, 20))
    links = Links(corpus, pull)
    mass = own
    for _ in range(_HOPS):
        passed = np.zeros(len(corpus))
        for seed in best_first(mass, _LINK_SEEDS).tolist():
            if neighbours := links.around(seed):
                weights = np.array(list(neighbours.values())) * pull[list(neighbours)]
                passed[list(neighbours)] += mass[seed] * weights / (weights.sum() + _LINK_SLACK)
        mass = own + passed
    return mass


def _standard(values: Scores, peers: Scores) -> Scores:
    if not len(peers):
        return values
    standard: Scores = (values - peers.mean()) / (peers.std() or 1)
    return standard
