"""One snapshot, ready for questions. The tool, the command and the trials all ask through this class."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from agent_hooks import InputError
from agent_hooks._base.deadline import Deadline
from agent_hooks._base.store import Store
from agent_hooks.plugin import Runtime
from evidence._answer.operation import Operation
from evidence._answer.storage import MAX_SHOWN_BYTES, SnapshotStorage, found_again
from evidence._judges.choosing import WithFallback, chosen_judge
from evidence._judges.hosted import HostedRanker
from evidence._judges.local import LocalJudge
from evidence._judges.recorded import TraceJudge
from evidence._search import indexing
from evidence._search.chunk_index import ChunkIndex
from evidence._search.discovery import Discovery, Findings
from evidence._search.model import DamagedModel, Embedder, is_pulled, load_embedder, model_folder
from evidence._search.recent import RecentWork
from evidence._search.supplied import Place, supplied_entries
from evidence._search.vectors import Progress, Vectors
from evidence._trace.format import FORMAT, Trace
from evidence._values import Budgets, Judge
from genome._index.history import read_history
from genome._index.index import Index, index_version
from genome._index.shortlist import shortlist

MAX_QUESTION_CHARS = 100_000
NO_MODEL = (
    "No embedding model is pulled, so the search is lexical. `agent-hooks models pull` gets one (23 MB)."
)
DAMAGED_MODEL = (
    "The embedding model is damaged, so the search is lexical. Run `agent-hooks models pull` again."
)
_PARTLY_LISTED = (
    "There were too many files for the time, so the answer may miss some. `ask --wait` reads all."
)
_CURE = "Ask again, or run `agent-hooks ask --wait`."


class TimeLimits(NamedTuple):
    """Seconds that a question may spend on what is not cached. None means as long as it takes.

    Listing the files may take as long again as indexing them.
    """

    indexing: float | None
    embedding: float | None


IN_AN_AGENT, BY_HAND, NO_TIME_LIMITS = TimeLimits(3, 2), TimeLimits(30, 5), TimeLimits(None, None)


class Lecter:
    """The revision `at`, or else what is on disk now.

    With `places`, only those are searched. `first_question` says what to index first if time is short.
    The file `without` is treated as if it were not there.
    """

    def __init__(
        self,
        runtime: Runtime,
        limits: TimeLimits,
        *,
        at: str | None = None,
        places: Sequence[Place] | None = None,
        first_question: str = "",
        without: Path | None = None,
    ) -> None:
        settings = runtime.settings("evidence")
        self.budgets = Budgets(**{name: settings[name] for name in Budgets.__struct_fields__})
        self._runtime = runtime
        self._pace = limits
        self._notes: list[str] = []
        index = Index(runtime.repo, runtime.cache_dir, Deadline(limits.indexing))
        self.snapshot = index.snapshot(at, partial(shortlist, index, first_question))
        if without and without.is_relative_to(runtime.repo.root):
            self.snapshot.files.pop(without.relative_to(runtime.repo.root).as_posix(), None)
        index.deadline = Deadline(limits.indexing)  # listing a huge tree must not leave nothing to search
        self.commits = (
            read_history(index, self.snapshot.commit, index.deadline.share(0.3)).commits
            if places is None
            else ()
        )
        self._stores = [index.store]
        corpus = self._index(index, first_question) if places is None else self._index_places(index, places)
        vectors = None
        if embedder := self._embedder():
            vectors = Vectors(embedder, self._store(f"{runtime.repo.key}-vectors"), self.snapshot, corpus)
        self.discovery = Discovery(self.snapshot, corpus, vectors, supplied=places is not None)
        self._search = "embeddings" if vectors else "lexical"

    def ask(self, question: str, judge: Judge | None = None, recent: RecentWork | None = None) -> Trace:
        """By default the judge is the settings', and recent work is the snapshot's."""
        judge = judge or chosen_judge(self._runtime)
        # What discovery finds depends on how much was embedded, and a recording only fits what it found then.
        recorded = (
            judge.trace.candidates if isinstance(judge, TraceJudge) and not self.discovery.supplied else ()
        )
        again = found_again(self.snapshot, recorded) if recorded else []
        findings = Findings(again, {}) if again else self.discover(question, recent)
        return self.answer(question, findings, judge, self.budgets)

    def discover(self, question: str, recent: RecentWork | None = None, count: int | None = None) -> Findings:
        recent = recent or RecentWork(self.discovery.corpus, self.commits, self.snapshot.uncommitted)
        deadline = Deadline(self._pace.embedding)
        return self.discovery.find(question, count or self.budgets.candidates, recent, deadline)

    def answer(
        self,
        question: str,
        findings: Findings,
        judge: Judge | None,
        budgets: Budgets,
        wrap: Callable[[Judge], Judge] = lambda judge: judge,
    ) -> Trace:
        """Steps 2 to 7. No judge means the local one. `wrap` lets a trial vary how the judge is used."""
        local = LocalJudge(findings.rarities, findings.similarity)
        guarded = WithFallback(judge or local, local)
        max_shown = (
            min(judge.max_shown, MAX_SHOWN_BYTES) if isinstance(judge, HostedRanker) else MAX_SHOWN_BYTES
        )
        storage = SnapshotStorage(self.snapshot, findings.found, max_shown)
        operation = Operation(question, budgets, storage, wrap(guarded))
        packet = operation.run(storage.candidates)
        notes = [*self._notes, *self._shortfalls(findings), *filter(None, [guarded.failure])]
        return Trace(
            format=FORMAT,
            question=question,
            root=str(self.snapshot.repo.root),
            folder=self.snapshot.repo.folder,
            budgets=budgets,
            candidates=tuple(operation.candidates),
            observations=tuple(operation.observations),
            judgments=tuple(operation.judgments),
            readings=tuple(operation.readings),
            steps=tuple(operation.steps),
            packet=structs.replace(packet, search=self._search, notes=tuple(notes)),
        )

    def _index(self, index: Index, question: str) -> ChunkIndex:
        store = self._store(f"{index.repo.key}-{index_version()}")
        corpus, unread = indexing.load_corpus(index, store, self.snapshot, question)
        if not self.snapshot.complete:
            self._notes.append(_PARTLY_LISTED)
        elif unread:
            self._notes.append(f"{unread:,} files are not indexed yet, so the answer may miss them. {_CURE}")
        elif not len(corpus):
            self._notes.append(
                "There is no text here to search: it may be ignored, generated or not checked out."
            )
        return corpus

    def _index_places(self, index: Index, places: Sequence[Place]) -> ChunkIndex:
        entries, withheld = supplied_entries(index, self.snapshot, places)
        self._notes += [f"{path} was withheld, as it may hold secrets." for path in withheld]
        corpus = ChunkIndex(entries)
        if len(corpus) > self.budgets.candidates:
            self._notes.append(
                f"Of {len(corpus):,} candidates, the best {self.budgets.candidates} were judged."
            )
        return corpus

    def _embedder(self) -> Embedder | None:
        folder = model_folder(self._runtime.cache_dir)
        try:
            if is_pulled(folder):
                return load_embedder(folder)
            self._notes.append(NO_MODEL)
        except DamagedModel:
            self._notes.append(DAMAGED_MODEL)
        return None

    def _store(self, name: str) -> Store:
        self._stores.append(Store(self._runtime.cache_dir / "evidence" / f"{name}-{indexing.FORMAT}.sqlite"))
        return self._stores[-1]

    def _shortfalls(self, findings: Findings) -> list[str]:
        notes = []
        if findings.unembedded:
            notes.append(
                f"{findings.unembedded:,} functions are not embedded yet, and were matched by words. {_CURE}"
            )
        if trouble := next((store.trouble for store in self._stores if store.trouble), ""):
            notes.append(f"The cache could not be used ({trouble}), so questions are slow.")
        return notes


def checked_question(question: object) -> str:
    if not isinstance(question, str) or not question.strip():
        raise InputError("the question is empty, or is not text")
    if len(question) > MAX_QUESTION_CHARS:
        raise InputError(f"the question is longer than the limit of {MAX_QUESTION_CHARS:,} characters")
    return question


def ask_once(
    runtime: Runtime,
    question: str,
    limits: TimeLimits,
    *,
    at: str | None = None,
    places: Sequence[Place] | None = None,
    judge: Judge | None = None,
    progress: Progress | None = None,
) -> Trace:
    """An unhurried question also finishes the index, so that those after it need not wait."""
    checked_question(question)
    judge = judge or chosen_judge(runtime)  # a missing key is refused before any slow work
    lecter = Lecter(runtime, limits, at=at, places=places, first_question=question)
    if limits == NO_TIME_LIMITS:
        lecter.discovery.embed_all(progress)
    return lecter.ask(question, judge)
