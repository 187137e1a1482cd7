"""One snapshot, ready for requests. The tool, the command and the trials all ask through this class."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import structs

from agent_hooks import InputError
from agent_hooks.judge import JudgeError
from agent_hooks.plugin import Runtime
from evidence.answer.masking import with_masks
from evidence.answer.matches import context_chunks, missing_context, with_matches
from evidence.answer.operation import Operation
from evidence.answer.sizes import (
    best_count,
    list_size,
    open_budgets,
    search_budgets,
    source_bytes,
    text_bytes,
)
from evidence.answer.storage import MAX_SHOWN_BYTES, SnapshotStorage, found_again
from evidence.answer.text import as_text
from evidence.discovery import Findings
from evidence.index.chunk_index import RankedChunk
from evidence.index.vectors import Progress
from evidence.judges.choosing import chosen_judge
from evidence.judges.hosted import HostedRanker
from evidence.judges.recorded import TraceJudge
from evidence.loading import NO_TIME_LIMITS, TimeLimits, load_index
from evidence.lookup.definitions import Definitions
from evidence.lookup.focus import Focus, find_focus
from evidence.lookup.given_candidates import Place
from evidence.lookup.invalid_bytes import encoding_notes
from evidence.lookup.long_functions import with_room_for
from evidence.lookup.not_searched import not_searched
from evidence.lookup.open_request import Opening
from evidence.lookup.related import Related
from evidence.rank.recent_work import RecentWork
from evidence.trace.format import FORMAT, Trace
from evidence.values import Budgets, Judge, Mode, Note, NotSearched, Packet, Request
from replay_corpus.base.deadline import Deadline

_CANDIDATES_FOR_INDEX = 64
"""How many more are discovered than can be packed."""
_GREP_SECONDS, _PATIENT_GREP_SECONDS = 3, 15


class Lecter:
    """The revision `at`, or else what is on disk now. `for_model` words the notes for a model, and not for a user.

    The other options are those of `load_index`.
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
        for_model: bool = False,
    ) -> None:
        self._word = Note.for_model if for_model else Note.for_user
        self._runtime = runtime
        self._limits = limits
        self.settings = runtime.settings("evidence")
        self._last_focus: tuple[Request, Focus] | None = None
        self._index = load_index(
            runtime, limits, at=at, places=places, first_question=first_question, without=without
        )
        self.snapshot, self.commits, self.discovery = (
            self._index.snapshot,
            self._index.commits,
            self._index.discovery,
        )
        self._scope = self._index.scope
        self._definitions = Definitions(self._scope, self.discovery.corpus)

    def ask(
        self, request: Request | str, judge: Judge | None = None, recent: RecentWork | None = None
    ) -> Trace:
        """By default the judge is the settings', and recent work is the snapshot's."""
        request = Request(question=request) if isinstance(request, str) else request
        if request.open:
            return self._open(request)
        judge = judge or chosen_judge(self._runtime)
        if isinstance(judge, TraceJudge):
            return self._ask_as_recorded(request, judge, recent)
        findings = self.discover(request, recent)
        return self.answer(request, findings, judge, self.budgets(request, findings))

    def focus(self, request: Request) -> Focus:
        """What the request's paths, pattern and names stand for. The last one is kept, since the trial asks twice."""
        request = structs.replace(request, context=0, count=False)
        if not (last := self._last_focus) or last[0] != request:
            deadline = Deadline(_PATIENT_GREP_SECONDS if self._limits == NO_TIME_LIMITS else _GREP_SECONDS)
            focus = find_focus(
                request,
                self._scope,
                self.discovery.corpus,
                self._definitions,
                deadline,
                supplied=self.discovery.supplied,
            )
            last = self._last_focus = request, focus
        return last[1]

    def discover(self, request: Request, recent: RecentWork | None = None) -> Findings:
        corpus = self.discovery.corpus
        findings = self.discovery.find(
            request.question,
            self.focus(request),
            self.settings["candidates"] + _CANDIDATES_FOR_INDEX,
            recent or RecentWork(corpus, self.commits, self.snapshot.uncommitted),
            Deadline(self._limits.embedding),
        )
        if request.context and not findings.focus.is_widened:
            limit = self.settings["candidates"]
            around = context_chunks(findings.focus.matches, findings.matched_files, request.context, limit)
            return findings._replace(
                found=[*around, *findings.found], citable=[*around, *findings.citable], context=len(around)
            )
        if findings.function is None:
            return findings
        room = min(max_bytes := source_bytes(self.settings, request), text_bytes(max_bytes))
        best = best_count(request, findings.focus)
        citable = with_room_for(
            findings.citable, findings.function, self._definitions, best=best, max_bytes=room
        )
        return findings._replace(citable=citable)

    def budgets(self, request: Request, findings: Findings) -> Budgets:
        return search_budgets(self.settings, request, findings, supplied=self.discovery.supplied)

    def answer(self, request: Request, findings: Findings, judge: Judge | None, budgets: Budgets) -> Trace:
        """From findings to a packet. With no judge, or one that fails, discovery's own scores decide.

        With no bytes for the index, the packet names nothing that it does not cite.
        """
        suggest = Related(self._scope, self.discovery.corpus).further([*findings.promised, *findings.further])
        notes = [*self._index.notes(findings.unembedded), *findings.focus.notes]
        if request.grep:  # the model would have changed nothing
            notes = [note for note in notes if note.kind != "no model"]
        packet = None
        if judge:
            shown = (
                min(judge.max_shown, MAX_SHOWN_BYTES) if isinstance(judge, HostedRanker) else MAX_SHOWN_BYTES
            )
            storage = SnapshotStorage(self.snapshot, findings.found[: budgets.candidates], shown)
            operation = Operation(request.question, budgets, storage, suggest)
            try:
                packet = operation.run_judged(storage.candidates, judge)
            except JudgeError as error:
                notes.append(Note(f"The judge {judge.name} failed ({error}), so the local ranking answered."))
        mode: Mode = "judged" if packet else "ranked"
        confidence, matches = findings.assessment.confidence, findings.focus.matches
        if not packet:
            storage = SnapshotStorage(self.snapshot, findings.citable[: budgets.candidates])
            candidates = [
                structs.replace(each, comes_last=each.reference.path in findings.last_files)
                for each in storage.candidates
            ]
            operation = Operation(request.question, budgets, storage, suggest)
            packet = operation.run_ranked(candidates, confidence, has_matches=bool(matches.files))
        if request.grep:
            size = list_size(request, findings.focus)
            packet = with_matches(
                packet, matches, findings.matched_files, self._scope, self.discovery.corpus, size
            )
        if findings.context:
            notes += missing_context(
                packet, sum(n < findings.context for n in operation.steps[-1].candidates)
            )
        is_whole = self.snapshot.complete and len(self.discovery.corpus.entries) == len(self._scope.keys)
        packet = structs.replace(
            with_masks(packet, storage),
            search=findings.search,
            notes=tuple(map(self._word, notes)),
            not_searched=self._not_searched(request, findings.focus) if budgets.index_bytes else (),
            missing_words=findings.assessment.missing_words if is_whole else (),
        )
        return self._trace(request, operation, packet, mode=mode, confidence=confidence)

    def _open(self, request: Request) -> Trace:
        budgets = open_budgets(self.settings, request)
        related = Related(self._scope, self.discovery.corpus)
        opening = Opening(request.open, self._scope, self._definitions, related, budgets)
        storage = SnapshotStorage(self.snapshot, [RankedChunk(*each, 1.0) for each in opening.chunks])
        budgets = structs.replace(budgets, index_bytes=budgets.max_bytes) if opening.outline else budgets
        operation = Operation(request.question, budgets, storage, opening.suggest)
        packet = operation.run_opened(storage.candidates)
        packet = structs.replace(packet, notes=tuple(opening.notes(packet)))
        packet = with_masks(packet, storage)
        return self._trace(request, operation, packet, mode="opened")

    def _ask_as_recorded(self, request: Request, judge: TraceJudge, recent: RecentWork | None) -> Trace:
        """What discovery finds depends on how much was embedded, so the trace's own candidates are used."""
        recorded = judge.trace
        judge.check(request.question)
        findings, again = self.discover(request, recent), []
        if not self.discovery.supplied:
            if again := found_again(self.snapshot, recorded.candidates, self._scope.is_secret):
                assessment = findings.assessment._replace(confidence=recorded.confidence)
                findings = findings._replace(
                    found=[*again, *findings.found[len(again) :]], citable=again, assessment=assessment
                )
            elif recorded.candidates and recorded.mode != "judged":
                raise InputError("the source has changed since the trace was recorded")
        budgets = self.budgets(request, findings)
        if again:  # what else is found now has no judgment, and can only be in the index
            budgets = structs.replace(budgets, candidates=min(budgets.candidates, len(again)))
        trace = self.answer(request, findings, judge if recorded.mode == "judged" else None, budgets)
        return structs.replace(trace, packet=structs.replace(trace.packet, judge=judge.name))

    def _not_searched(self, request: Request, focus: Focus) -> tuple[NotSearched, ...]:
        if self.discovery.supplied:
            return ()
        if request.grep:
            return tuple(
                NotSearched(path=path, reason=reason) for path, reason in focus.matches.unread.items()
            )
        deadline = Deadline(self._limits.embedding)
        found = not_searched(self._scope, self.discovery.corpus, request.words, deadline)
        return tuple(NotSearched(path=path, reason=reason) for path, reason in found)

    def _trace(self, request: Request, operation: Operation, packet: Packet, **fields: Any) -> Trace:
        on_encoding = encoding_notes(self.snapshot, self.discovery.corpus, request, packet)
        packet = structs.replace(packet, notes=(*packet.notes, *on_encoding))
        return Trace(
            format=FORMAT,
            question=request.question,
            root=str(self.snapshot.repo.root),
            folder=self.snapshot.repo.folder,
            paths=request.paths,
            grep=request.grep,
            context=request.context,
            count=request.count,
            open=request.open,
            budgets=operation.budgets,
            candidates=tuple(operation.candidates),
            observations=tuple(operation.observations),
            judgments=tuple(operation.judgments),
            readings=tuple(operation.readings),
            suggestions=tuple(operation.suggestions),
            steps=tuple(operation.steps),
            packet=packet,
            **fields,
        )


def text_for_model(packet: Packet) -> str:
    return as_text(packet)


def ask_once(
    runtime: Runtime,
    request: Request,
    limits: TimeLimits,
    *,
    at: str | None = None,
    places: Sequence[Place] | None = None,
    judge: Judge | None = None,
    progress: Progress | None = None,
    for_model: bool = False,
) -> Trace:
    """With no time limits it also finishes the index, so that later requests need not wait."""
    if request.open and places is not None:
        raise InputError("open returns exactly what it names, so it cannot be combined with candidates")
    if not request.open:
        judge = judge or chosen_judge(runtime)  # a missing key is refused before any slow work
    lecter = Lecter(runtime, limits, at=at, places=places, first_question=request.words, for_model=for_model)
    if limits == NO_TIME_LIMITS:
        lecter.discovery.embed_all(progress)
    return lecter.ask(request, judge)
