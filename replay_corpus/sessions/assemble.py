"""From drafts to a repository's sessions. Roots and base commits are found once, and turns are loaded on demand."""

import heapq
from collections.abc import Sequence
from functools import cache as memoized
from hashlib import blake2b

from msgspec import Struct, structs

from replay_corpus.cache import Cache
from replay_corpus.formats.fingerprints import is_unique
from replay_corpus.model import LineRange, Search, Session, Step, Subagent, Summary, ToolCall, Turn
from replay_corpus.problems import Problems
from replay_corpus.repository import Repository
from replay_corpus.sessions.bases import Bases
from replay_corpus.sessions.duplicates import Copied, LoggedSession, without_copied
from replay_corpus.sessions.foreign import Evidence, foreign
from replay_corpus.sessions.parse import count, turns_of
from replay_corpus.sessions.roots import Layout, is_root, relative
from replay_corpus.sources.entire import Checkpoints
from replay_corpus.sources.sources import LogSource


class SessionRef(Struct):
    """A session's summary, and what is needed to load the rest."""

    summary: Summary
    logs: list[tuple[LogSource, int, str, Copied]]
    """For the session and then each subagent: its log, its position in that log, its id and what it copied."""
    roots: list[str]
    scratch: list[str]
    """Files that a shell command wrote and the repository does not track. They are not counted as edits."""
    cost: float | None
    version: str


def place(
    found: Sequence[LoggedSession],
    repository: Repository,
    checkpoints: Checkpoints,
    cache: Cache,
    pooled: Problems | None,
) -> list[SessionRef]:
    """Give each session its roots and its base commit, and put them in start order.

    With `pooled`, the logs may come from several repositories. Other repositories' are dropped and counted in it.
    """
    if not found:
        return []
    for one in found:
        if one.copied:  # a fork starts where its own work does
            turns = without_copied(turns_of(one.source, one.draft.part, cache), one.copied)
            one.draft.counts = count(turns)
            one.draft.started = max(
                filter(None, (one.draft.started, *(t.started for t in turns[:1]))), default=None
            )
    layout = Layout(repository.files, repository.roots, repository.names)
    bases = Bases(repository, checkpoints, [one.draft for one in found])
    evidence = [_evidence(one, layout, bases, repository) for one in found]
    since = min((one.draft.started.timestamp() for one in found if one.draft.started), default=0)
    others = [False] * len(found) if pooled is None else foreign(evidence, repository, since)
    entries = []
    for one, shown, is_foreign in zip(found, evidence, others, strict=True):
        if is_foreign and pooled is not None:
            where = f" ({shown.roots[-1]})" if shown.roots else ""
            pooled.add(
                "another repository's log", f"{one.source.label}: recorded in another repository{where}"
            )
        else:
            entries.append(_entry(one, layout, shown.roots, bases.find(one.draft)))
    return sorted(entries, key=lambda e: (e.summary.started is None, e.summary.started or 0, e.summary.id))


def _evidence(found: LoggedSession, layout: Layout, bases: Bases, repository: Repository) -> Evidence:
    drafts = [found.draft, *(one.draft for one in found.subagents)]
    opened = [path for draft in drafts for path in draft.opened]
    folders = [folder for draft in drafts for folder in draft.folders]
    roots = layout.roots(folders, opened, began_here=bases.recorded(found.draft.commit))
    named_commit = bases.recorded(found.draft.commit) or bases.recorded(found.draft.committed)
    return Evidence(roots, opened, named_commit or not set(roots).isdisjoint(repository.roots))


def _entry(found: LoggedSession, layout: Layout, roots: list[str], base: str | None) -> SessionRef:
    draft = found.draft
    family = [found, *sorted(found.subagents, key=lambda one: (str(one.draft.started), one.draft.id))]
    scratch = [path for one in family for path in one.draft.shell_edits if not layout.tracks(path, roots)]
    digests = [(one.draft.digest, one.copied) for one in family]
    content = (draft.id, draft.host, draft.started, base, roots, scratch, draft.cost, digests)
    summary = Summary(
        id=draft.id,
        log=found.source.label,
        host=draft.host,
        started=draft.started,
        base_commit=base,
        fingerprint=blake2b(repr(content).encode(), digest_size=16).hexdigest(),
        **draft.counts,
    )
    logs = [(one.source, one.draft.part, one.draft.id, one.copied) for one in family]
    cost = None if found.copied else draft.cost  # a fork's total may include the calls that it copied
    return SessionRef(summary, logs, roots, scratch, cost, draft.version)


def assemble(entry: SessionRef, cache: Cache) -> Session:
    (source, part, _, copied), *subagents = entry.logs
    turns = list(without_copied(turns_of(source, part, cache), copied))
    for source, part, id, copied in subagents if turns else ():
        for task in without_copied(turns_of(source, part, cache), copied):
            _add_subagent(turns, id.removeprefix("agent-"), task)
    threads = [turn.steps for turn in turns] + [each.steps for turn in turns for each in turn.subagents]
    costs = [step.cost for steps in threads for step in steps if step.cost]
    summary = entry.summary
    return Session(
        id=summary.id,
        log=summary.log,
        host=summary.host,
        started=summary.started,
        base_commit=summary.base_commit,
        turns=tuple(map(_FromRoot(entry).turn, turns)),
        cost=sum(costs) if costs else entry.cost,
        version=entry.version,
    )


def _add_subagent(turns: list[Turn], id: str, task: Turn) -> None:
    """Add a task from a subagent's own log. It replaces what the parent's log holds of it, which is often less."""
    # Claude Code logs the call that writes a summary as a subagent.
    added = Subagent(
        id=id, brief=task.prompt, steps=task.steps, kind="compaction" if id.startswith("acompact") else "task"
    )
    for number, turn in enumerate(turns):
        for position, known in enumerate(turn.subagents):
            if _same_task(known, added):
                steps = max(
                    added.steps, known.steps, key=lambda steps: sum(len(step.calls) for step in steps)
                )
                merged = structs.replace(known, id=id, brief=known.brief or added.brief, steps=steps)
                before, after = turn.subagents[:position], turn.subagents[position + 1 :]
                turns[number] = structs.replace(turn, subagents=(*before, merged, *task.subagents, *after))
                return
    begun = [
        n for n, turn in enumerate(turns) if turn.started and task.started and turn.started <= task.started
    ]
    number = max(begun, default=0)
    turns[number] = structs.replace(
        turns[number], subagents=(*turns[number].subagents, added, *task.subagents)
    )


def _same_task(known: Subagent, added: Subagent) -> bool:
    if not known.steps:
        return known.id == added.id if known.id else bool(known.brief) and known.brief in added.brief
    first = known.steps[0].usage
    if (
        known.id == added.id
        and first
        and any(step.usage and step.usage.prompt == first.prompt for step in added.steps[:1])
    ):
        return True
    ids = {call.id for step in known.steps for call in step.calls if is_unique(call.id)}
    return any(call.id in ids for step in added.steps for call in step.calls)


class _FromRoot:
    """Rewrites a session's recorded paths as paths from the repository's root, and drops those outside it."""

    def __init__(self, entry: SessionRef) -> None:
        self._entry = entry
        self._path = memoized(lambda path: relative(path, entry.roots))

    def turn(self, turn: Turn) -> Turn:
        steps = self._steps(turn.steps, subagent=False)
        subagents = [
            structs.replace(each, steps=self._steps(each.steps, subagent=True)) for each in turn.subagents
        ]
        threads = [steps, *(each.steps for each in subagents)]
        ordered = heapq.merge(*threads, key=_time) if subagents else steps
        calls = tuple([call for step in ordered for call in step.calls])
        return structs.replace(turn, calls=calls, steps=steps, subagents=tuple(subagents))

    def _steps(self, steps: tuple[Step, ...], subagent: bool) -> tuple[Step, ...]:
        return tuple(
            [
                structs.replace(step, calls=tuple([self._call(c, subagent) for c in step.calls]))
                for step in steps
            ]
        )

    def _call(self, call: ToolCall, subagent: bool) -> ToolCall:
        if not (call.reads or call.edits or call.searches or call.listed or subagent):
            return call
        return structs.replace(
            call,
            subagent=subagent,
            reads=self._inside(call.reads),
            edits=self._inside(tuple([path for path in call.edits if path not in self._entry.scratch])),
            searches=tuple(map(self._search, call.searches)),
            ranges=tuple(
                [LineRange(path, r.start, r.end) for r in call.ranges if (path := self._path(r.path))]
            ),
            listed=self._inside(call.listed),
        )

    def _search(self, search: Search) -> Search:
        everywhere = not search.paths or any(is_root(path, self._entry.roots) for path in search.paths)
        paths = () if everywhere else self._inside(search.paths)
        return structs.replace(
            search, files=self._inside(search.files), paths=paths, outside=not (everywhere or paths)
        )

    def _inside(self, paths: tuple[str, ...]) -> tuple[str, ...]:
        return paths and tuple(dict.fromkeys(filter(None, map(self._path, paths))))


def _time(step: Step) -> float:
    return step.time.timestamp() if step.time else 0
