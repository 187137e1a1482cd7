"""Step 1: from a question to chunks, best first."""

import math
from typing import NamedTuple

import numpy as np

from agent_hooks._base.deadline import NEVER, Deadline
from evidence._search.chunk_index import ChunkIndex, Scores, best_first
from evidence._search.chunks import Chunk
from evidence._search.ranking import adjustments, spread, text_scores
from evidence._search.recent import RecentWork
from evidence._search.scope import is_code
from evidence._search.terms import count_terms
from evidence._search.vectors import Progress, Vectors
from genome._files.roles import role
from genome._files.snapshot import Snapshot

# See "Weights" in docs/lecter.md.
WHOLE_CHUNKS = 1200
"""Up to this size every chunk is compared by meaning."""
POOL_CHUNKS = 256
"""Past it, only the best that words and links found, so that no answer waits for a whole repository."""
_NOT_SOURCE, _NOT_CODE = -1.5, -1.0
_SEARCHED_CHARS = 8000
_MAX_EMBEDDED_AHEAD = 50_000


class RankedChunk(NamedTuple):
    path: str
    chunk: Chunk
    prior: float


class Findings(NamedTuple):
    found: list[RankedChunk]
    rarities: dict[str, float]
    """How much each of the question's terms tells. One that a single chunk has is worth about 1."""
    similarity: float | None = None
    """The best cosine of any chunk, if there was a model."""
    unembedded: int = 0
    """Chunks that there was no time to compare by meaning."""


class Discovery:
    """If the corpus is what the caller `supplied`, even a chunk that matches nothing is a candidate."""

    def __init__(
        self, snapshot: Snapshot, corpus: ChunkIndex, vectors: Vectors | None, *, supplied: bool
    ) -> None:
        self.supplied = supplied
        self.corpus = corpus
        self._vectors = vectors
        by_file = [(role(snapshot.inner(path)) != "source", not is_code(path)) for path in corpus.paths]
        self._is_not_source, self._is_not_code = np.array(by_file, bool).reshape(-1, 2)[corpus.file_of].T

    @property
    def _standing(self) -> Scores:
        standing: Scores = _NOT_SOURCE * self._is_not_source + _NOT_CODE * self._is_not_code
        return standing

    def find(self, question: str, count: int, recent: RecentWork, deadline: Deadline) -> Findings:
        """By words, meaning, links and recent work. `deadline` limits embedding."""
        corpus, question = self.corpus, question[:_SEARCHED_CHARS]
        terms = count_terms(question)
        bm25 = corpus.bm25(terms)
        adjust = adjustments(corpus, question) + self._standing
        mass = spread(corpus, text_scores(bm25) + adjust)
        similarity, unembedded = None, 0
        if self._vectors and len(corpus):
            is_small = len(corpus) <= WHOLE_CHUNKS
            pool = best_first(mass, len(corpus)).tolist() if is_small else _matches(mass, POOL_CHUNKS)
            asked, vectors = self._vectors.of_question(question), self._vectors.of_chunks(pool, deadline)
            mass = spread(corpus, text_scores(bm25, asked, vectors) + adjust)
            similarity = max((float(vector @ asked) for vector in vectors.values()), default=None)
            unembedded = len(pool) - len(vectors)
        order = best_first(mass, count).tolist() if self.supplied else _matches(mass, count)
        order = recent.seat(order, question, bm25, mass)[:count]
        rarities = {term: corpus.rarity(term) / math.log(len(corpus) + 2) for term in terms}
        return Findings(self._with_priors(order, mass), rarities, similarity, unembedded)

    def embed_all(self, progress: Progress | None = None) -> None:
        """Source comes first, and in a very large repository the rest waits until a question needs it."""
        if self._vectors:
            wanted = best_first(self._standing + self.corpus.rows["is_function"], _MAX_EMBEDDED_AHEAD)
            self._vectors.of_chunks(wanted.tolist(), NEVER, progress)

    def find_lexically(self, question: str, count: int) -> list[RankedChunk]:
        """Plain BM25 over the same chunks: the trials' baseline."""
        bm25 = self.corpus.bm25(count_terms(question[:_SEARCHED_CHARS]))
        return self._with_priors(_matches(bm25, count), bm25)

    def _with_priors(self, order: list[int], scores: Scores) -> list[RankedChunk]:
        """A prior goes with the place, so a chunk that recent work lifted has that place's."""
        priors = np.sort(scores[order])[::-1] / (scores.max(initial=0) or 1)
        return [
            RankedChunk(self.corpus.path(number), self.corpus.chunk(number), round(prior, 6))
            for number, prior in zip(order, priors.tolist(), strict=True)
        ]


def _matches(scores: Scores, count: int) -> list[int]:
    numbers: list[int] = best_first(np.where(scores > 0, scores, -np.inf), count).tolist()
    return numbers
