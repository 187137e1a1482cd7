"""Step 1: from a request to chunks, best first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evidence.index.chunk_index import ChunkIndex, RankedChunk, Scores, best_first
from evidence.index.chunks import Chunk
from evidence.index.scope import Scope, is_code
from evidence.index.terms import count_terms
from evidence.index.vectors import Progress, Vectors
from evidence.lookup.focus import Focus
from evidence.lookup.grep import pattern_words
from evidence.rank.bug_report import rescore_for_issue
from evidence.rank.confidence import Assessment, assess
from evidence.rank.pattern import grep_mass
from evidence.rank.question import adjustments, favour, final_mass, spread, text_scores
from evidence.rank.recent_work import RecentWork
from evidence.rank.reranking import rerank
from replay_corpus.base.deadline import NEVER, Deadline

# Chosen on the tuning questions of benchmarks/evidence_questions.py.
WHOLE_CHUNKS = 1200
"""Up to this size every chunk is compared by meaning."""
POOL_CHUNKS = 256
"""Past it, only the best that words and links found, so that no answer waits for a whole repository."""
_NOT_SOURCE, _NOT_CODE = -1.5, -1.0
SEARCHED_CHARS = 8000
_MAX_EMBEDDED_AHEAD = 50_000


class Findings(NamedTuple):
    found: list[RankedChunk]
    focus: Focus
    assessment: Assessment
    search: str = "lexical"
    """Or `embeddings`."""
    unembedded: int = 0
    """Chunks that there was no time to compare by meaning."""
    matching: Sequence[RankedChunk] = ()
    """The best chunks in which the pattern matches. The index lists them before any other."""


class Discovery:
    """If the corpus is what the caller `supplied`, even a chunk that matches nothing is a candidate."""

    def __init__(self, scope: Scope, corpus: ChunkIndex, vectors: Vectors | None, *, supplied: bool) -> None:
        self.supplied = supplied
        self.corpus = corpus
        self._vectors = vectors

        def kinds() -> np.ndarray:
            by_file = [(scope.roles.get(path) != "source", not is_code(path)) for path in corpus.paths]
            return np.array(by_file, bool).reshape(-1, 2)[corpus.file_of].T

        self._is_not_source, self._is_not_code = scope.index.memo("evidence.kinds", (scope, corpus), kinds)

    def find(
        self, question: str, focus: Focus, count: int, recent: RecentWork, deadline: Deadline
    ) -> Findings:
        """The definitions of a bare identifier come first. `deadline` limits embedding."""
        question = question[:SEARCHED_CHARS]
        if focus.pattern:
            findings = self._find_by_pattern(question, focus, count, recent)
        else:
            findings = self._find_by_question(question, focus, count, recent, deadline)
        if not focus.definitions:
            return findings
        others = [
            each
            for each in findings.found
            if not any(_is_same(each, *defined) for defined in focus.definitions)
        ]
        first = [RankedChunk(path, chunk, 1.0) for path, chunk in focus.definitions]
        return findings._replace(found=[*first, *others], assessment=Assessment(1.0))

    def embed_all(self, progress: Progress | None = None) -> None:
        """Source comes first, and in a very large repository the rest waits until a question needs it."""
        if self._vectors:
            wanted = best_first(self._file_penalties() + self.corpus.rows["is_function"], _MAX_EMBEDDED_AHEAD)
            self._vectors.of_chunks(wanted.tolist(), NEVER, progress)

    def _find_by_question(
        self, question: str, focus: Focus, count: int, recent: RecentWork, deadline: Deadline
    ) -> Findings:
        """By words, meaning, links and recent work."""
        corpus = self.corpus
        bm25 = corpus.bm25(count_terms(question))
        adjust = adjustments(corpus, question) + self._file_penalties()
        mass = spread(corpus, favour(text_scores(bm25) + adjust, focus.inside))
        similarity, unembedded = None, 0
        if self._vectors and len(corpus):
            is_small = len(corpus) <= WHOLE_CHUNKS
            pool = best_first(mass, len(corpus)).tolist() if is_small else _positive(mass, POOL_CHUNKS)
            asked, vectors = self._vectors.of_question(question), self._vectors.of_chunks(pool, deadline)
            mass = spread(corpus, favour(text_scores(bm25, asked, vectors) + adjust, focus.inside))
            similarity = max((float(vector @ asked) for vector in vectors.values()), default=None)
            unembedded = len(pool) - len(vectors)
        reranked = rerank(corpus, question, mass, bm25, adjust, is_lexical=similarity is None)
        first_mass, mass = mass, final_mass(rescore_for_issue(corpus, question, reranked), focus.inside)
        order = best_first(mass, count).tolist() if self.supplied else _positive(mass, count)
        assessment = assess(corpus, question, _positive(first_mass, count), similarity)
        if focus.inside is None and not focus.definitions:
            order = recent.promote(order, question, bm25, first_mass)[:count]
        search = "embeddings" if self._vectors else "lexical"
        return Findings(self._with_priors(order, mass), focus, assessment, search, unembedded)

    def _find_by_pattern(self, question: str, focus: Focus, count: int, recent: RecentWork) -> Findings:
        """By where the matches are. It needs no model, and so never waits for one."""
        matched = {number: {each.text.lower() for each in found} for number, found in focus.matches.items()}
        is_other = self._is_not_source | self._is_not_code
        words = pattern_words(focus.pattern)
        mass = grep_mass(self.corpus, question, words, matched, focus.inside, recent, is_other)
        order = best_first(mass, count).tolist() if self.supplied else _positive(mass, count)
        assessment = Assessment(1.0) if focus.matches else Assessment(0.0, is_off_topic=True)
        matching = sorted(focus.matches, key=lambda number: -mass[number])[:count]
        return Findings(
            self._with_priors(order, mass), focus, assessment, matching=self._with_priors(matching, mass)
        )

    def _file_penalties(self) -> Scores:
        penalties: Scores = _NOT_SOURCE * self._is_not_source + _NOT_CODE * self._is_not_code
        return penalties

    def _with_priors(self, order: list[int], scores: Scores) -> list[RankedChunk]:
        """Priors fall with the order: a chunk that recent work moved up takes the prior of its new position."""
        priors = np.sort(scores[order])[::-1] / (scores.max(initial=0) or 1)
        return [
            RankedChunk(self.corpus.path(number), self.corpus.chunk(number), round(prior, 6))
            for number, prior in zip(order, priors.tolist(), strict=True)
        ]


def _positive(scores: Scores, count: int) -> list[int]:
    numbers: list[int] = best_first(np.where(scores > 0, scores, -np.inf), count).tolist()
    return numbers


def _is_same(ranked: RankedChunk, path: str, chunk: Chunk) -> bool:
    return ranked.path == path and (ranked.chunk.start_byte, ranked.chunk.end_byte) == (
        chunk.start_byte,
        chunk.end_byte,
    )
