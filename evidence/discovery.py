"""Ranking a snapshot's chunks for a request, and choosing those that are worth citing."""

from collections.abc import Collection, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent_hooks.base.memory import Memo
from evidence.index.chunk_index import ChunkIndex, RankedChunk, Scores, best_first
from evidence.index.chunks import Chunk
from evidence.index.filler import Content
from evidence.index.scope import Scope, is_code
from evidence.index.terms import count_terms
from evidence.index.vectors import Progress, Vectors
from evidence.lookup.focus import Focus
from evidence.lookup.grep import pattern_words
from evidence.lookup.paths import chunks_of
from evidence.rank.bug_report import rescore_for_issue
from evidence.rank.confidence import Assessment, assess
from evidence.rank.pattern import grep_mass
from evidence.rank.question import adjustments, favour, final_mass, spread, text_scores
from evidence.rank.recent_work import RecentWork
from evidence.rank.reranking import rerank
from evidence.rank.selection import best_of_file, unasked_for, worth_citing
from genome.files.roles import is_prose
from replay_corpus.base.deadline import NEVER, Deadline

# Chosen on the tuning questions of benchmarks/evidence_questions.py.
WHOLE_CHUNKS = 1200
"""Up to this size every chunk is compared by meaning."""
POOL_CHUNKS = 256
"""In a larger repository only this many are, the best by words and links, so that an answer stays quick."""
_NOT_SOURCE, _NOT_CODE = -1.5, -1.0
_MASS_FLOOR = 1e-9
SEARCHED_CHARS = 8000
_MAX_EMBEDDED_AHEAD = 50_000


class Findings(NamedTuple):
    found: list[RankedChunk]
    """Best first. A judge is shown these."""
    citable: list[RankedChunk]
    """What is packed if there is no judge: the same, without filler."""
    focus: Focus
    assessment: Assessment
    search: str = "lexical"
    """Or `embeddings`."""
    unembedded: int = 0
    """Chunks that there was no time to compare by meaning."""
    promised: Sequence[RankedChunk] = ()
    """What the request names. The index lists each one that is not cited, before anything else."""
    further: Sequence[RankedChunk] = ()
    """What the rest of the index is chosen from, best first."""
    last_files: Collection[str] = ()
    """The tests and documents among `citable` that the request did not ask for."""
    function: int | None = None
    """The position in `citable` of the likeliest source that does something."""
    matched_files: Sequence[str] = ()
    """The files in which the pattern matches, the likeliest first."""
    context: int = 0
    """How many of the first of `citable` are the lines around a match."""


class _Kinds(NamedTuple):
    """For each chunk, what its file is."""

    is_not_source: NDArray[np.bool_]
    is_not_code: NDArray[np.bool_]
    is_doc: NDArray[np.bool_]

    @classmethod
    def of(cls, scope: Scope, corpus: ChunkIndex) -> "_Kinds":
        by_file = [
            (scope.roles.get(path) != "source", not is_code(path), is_prose(path)) for path in corpus.paths
        ]
        return cls(*np.array(by_file, bool).reshape(-1, 3)[corpus.file_of].T)


_KINDS = Memo[_Kinds]()


class Discovery:
    """If the corpus is what the caller `supplied`, even a chunk that matches nothing is a candidate."""

    def __init__(self, scope: Scope, corpus: ChunkIndex, vectors: Vectors | None, *, supplied: bool) -> None:
        self.supplied = supplied
        self.corpus = corpus
        self._vectors = vectors
        self._kinds = _KINDS.get_or_make(corpus.memory, scope, lambda: _Kinds.of(scope, corpus))

    def find(
        self, question: str, focus: Focus, count: int, recent: RecentWork, deadline: Deadline
    ) -> Findings:
        """The definitions of a bare identifier come first. `deadline` limits embedding."""
        question = question[:SEARCHED_CHARS]
        if focus.pattern:
            findings = self._find_by_pattern(question, focus, count, recent)
        else:
            findings = self._find_by_question(question, focus, count, recent, deadline)
        mentioned = [RankedChunk(path, chunk, 0.0) for path, chunk in (*focus.definitions, *focus.mentioned)]
        unmatched = [each for each in mentioned if not _has_match(focus, each)]
        findings = findings._replace(promised=[*unmatched, *findings.promised])
        if not focus.definitions:
            return findings
        first = [RankedChunk(path, chunk, 1.0) for path, chunk in focus.definitions]
        found, citable = (
            [*first, *(each for each in ranked if not any(_is_same(each, *one) for one in focus.definitions))]
            for ranked in (findings.found, findings.citable)
        )
        return findings._replace(found=found, citable=citable, assessment=Assessment(1.0), function=None)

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
        wanted = {n for path, chunk in focus.mentioned if (n := _number_of(corpus, path, chunk)) is not None}
        if focus.inside is None and not focus.definitions:
            order, promoted = recent.promote(order, question, bm25, first_mass)
            wanted.update(promoted)
        search = "embeddings" if self._vectors else "lexical"
        found = self._with_priors(order[:count], mass)
        findings = Findings(found, found, focus, assessment, search, unembedded)
        if self.supplied:
            return findings._replace(further=found)
        return self._select(findings, question, order[:count], mass, first_mass, wanted)

    def _select(
        self,
        findings: Findings,
        question: str,
        order: list[int],
        mass: Scores,
        first_mass: Scores,
        wanted: set[int],
    ) -> Findings:
        """Chooses what is worth citing, and moves up a chunk of each file that `path` names."""
        corpus, focus, kinds = self.corpus, findings.focus, self._kinds
        ranked = dict(zip(order, findings.found, strict=True))
        is_last = unasked_for(question, kinds.is_not_source, kinds.is_doc)
        is_other = is_last | (kinds.is_not_code & ~kinds.is_doc)
        if focus.inside is not None and is_other[focus.inside].all():
            is_last, is_other = is_last & ~focus.inside, is_other & ~focus.inside
        any_mass = mass + first_mass * _MASS_FLOOR  # reranking scores only the best few hundred
        named, nearby = (
            [best_of_file(corpus, path, any_mass) for path in paths]
            for paths in (focus.named_files, focus.nearby_files)
        )
        in_named = np.isin(corpus.file_of, corpus.file_of[named])
        is_last, is_other = is_last & ~in_named, is_other & ~in_named
        citable = worth_citing(corpus, question, order, mass, is_other, wanted)
        citable = list(dict.fromkeys([*citable[:1], *sorted(named, key=lambda n: -any_mass[n]), *citable]))
        ranked |= {n: self._ranked(n) for n in (*named, *nearby) if n not in ranked}
        content = corpus.rows["content"]
        has_code, has_imports = content == Content.CODE, content == Content.IMPORTS
        does_something = has_code & ~kinds.is_not_code & ~is_last
        # Declarations with no name are listed as bare line numbers, so only those that are worth citing are kept.
        listed = (n for n in order if has_code[n] or corpus.chunk(n).symbol or n in citable)
        return findings._replace(
            citable=[ranked[n] for n in citable],
            promised=[ranked[n] for n in (*named, *nearby)],
            further=[ranked[n] for n in listed if not has_imports[n]],
            last_files={corpus.path(n) for n in citable if is_last[n]},
            function=next((place for place, n in enumerate(citable) if does_something[n]), None),
        )

    def _find_by_pattern(self, question: str, focus: Focus, count: int, recent: RecentWork) -> Findings:
        """By where the matches are. It needs no model, and so never waits for one."""
        corpus, matched = self.corpus, focus.matches.files
        is_other = self._kinds.is_not_source | self._kinds.is_not_code
        words = pattern_words(focus.pattern)
        mass = grep_mass(corpus, question, words, focus.matched_texts, focus.inside, recent, is_other)
        order = best_first(mass, count).tolist() if self.supplied else _positive(mass, count)
        found = self._with_priors(order, mass)
        citable = list(compress(found, corpus.rows["content"][order] != Content.IMPORTS))
        defining = {path for path, _ in (*focus.definitions, *focus.mentioned)}

        def rank(path: str) -> tuple[bool, int, float]:
            if not (chunks := chunks_of(corpus, path)):
                return True, 2, 0
            return path not in defining, int(is_other[chunks.start]), -mass[chunks.start : chunks.stop].max()

        return Findings(
            found,
            found if self.supplied else citable,
            focus,
            Assessment(1.0) if matched else Assessment(0.0, is_off_topic=True),
            promised=[
                self._ranked(best_of_file(corpus, path, mass))
                for path in focus.named_files
                if path not in matched
            ],
            further=() if matched else citable,
            last_files={
                corpus.path(n) for n in order if self._kinds.is_not_source[n] or self._kinds.is_doc[n]
            },
            matched_files=sorted(matched, key=rank),
        )

    def _file_penalties(self) -> Scores:
        penalties: Scores = _NOT_SOURCE * self._kinds.is_not_source + _NOT_CODE * self._kinds.is_not_code
        return penalties

    def _with_priors(self, order: list[int], scores: Scores) -> list[RankedChunk]:
        """Priors fall with the order: a chunk that recent work moved up takes the prior of its new position."""
        priors = np.sort(scores[order])[::-1] / (scores.max(initial=0) or 1)
        return [self._ranked(n, round(prior, 6)) for n, prior in zip(order, priors.tolist(), strict=True)]

    def _ranked(self, number: int, prior: float = 0.0) -> RankedChunk:
        return RankedChunk(self.corpus.path(number), self.corpus.chunk(number), prior)


def _number_of(corpus: ChunkIndex, path: str, definition: Chunk) -> int | None:
    """The chunk in which a definition starts."""
    return next(
        (n for n in chunks_of(corpus, path) if corpus.chunk(n).end_byte > definition.start_byte), None
    )


def _has_match(focus: Focus, definition: RankedChunk) -> bool:
    """Whether the pattern matches its name in it. If so, the list of matches has it."""
    path, chunk, _ = definition
    if path not in focus.matches.files:
        return False
    file, lines = focus.matches.files[path]
    return any(
        chunk.start_byte <= file.place(line.number).start < chunk.end_byte
        and chunk.name in file.string[line.start : line.end]
        for line in lines
    )


def _positive(scores: Scores, count: int) -> list[int]:
    numbers: list[int] = best_first(np.where(scores > 0, scores, -np.inf), count).tolist()
    return numbers


def _is_same(ranked: RankedChunk, path: str, chunk: Chunk) -> bool:
    return ranked.path == path and (ranked.chunk.start_byte, ranked.chunk.end_byte) == (
        chunk.start_byte,
        chunk.end_byte,
    )
