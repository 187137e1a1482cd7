"""From drafts to a repository's sessions: placed once, and put together on demand."""

from collections.abc import Sequence
from functools import cache as memoized
from hashlib import blake2b

from msgspec import Struct, structs

from replay_corpus._cache import Cache
from replay_corpus._formats.transcript import is_unique
from replay_corpus._model import Session, Summary, ToolCall, Turn
from replay_corpus._repository import Repository
from replay_corpus._sessions.bases import Bases
from replay_corpus._sessions.duplicates import LoggedSession, without_copied
from replay_corpus._sessions.parse import count, turns_of
from replay_corpus._sessions.roots import Layout, relative
from replay_corpus._sources.entire import Checkpoints
from replay_corpus._sources.sources import LogSource


class SessionRef(Struct):
    """A session's summary, and the recipe for the rest."""

    summary: Summary
    logs: list[tuple[LogSource, int]]
    """Its own log and part, then those of its subagents."""
    copied: int
    roots: list[str]
    scratch: list[str]
    """Files that a shell command wrote and the repository does not track. They are not counted as edits."""


def place(
    found: Sequence[LoggedSession], repository: Repository, checkpoints: Checkpoints, cache: Cache
) -> list[SessionRef]:
    """Give each session its roots and its base commit, and put them in start order."""
    if not found:
        return []
    for one in found:
        if one.copied:  # a fork starts where its own work does
            turns = without_copied(turns_of(one.source, one.draft.part, cache), one.copied)
            one.draft.counts = count(turns)
            one.draft.started = max(
                filter(None, (one.draft.started, *(t.started for t in turns[:1]))), default=None
            )
    layout = Layout(repository.files, repository.roots)
    bases = Bases(repository, checkpoints, [one.draft for one in found])
    entries = [_entry(one, layout, bases.find(one.draft)) for one in found]
    return sorted(entries, key=lambda e: (e.summary.started is None, e.summary.started or 0, e.summary.id))


def _entry(found: LoggedSession, layout: Layout, base: str | None) -> SessionRef:
    draft = found.draft
    family = [found, *sorted(found.subagents, key=lambda one: (str(one.draft.started), one.draft.id))]
    folders = [folder for one in family for folder in one.draft.folders]
    roots = layout.roots(folders, [path for one in family for path in one.draft.opened])
    scratch = [path for one in family for path in one.draft.guessed if not layout.tracks(path, roots)]
    digests = [one.draft.digest for one in family]
    content = (draft.id, draft.host, draft.started, base, roots, scratch, found.copied, digests)
    summary = Summary(
        id=draft.id,
        log=found.source.label,
        host=draft.host,
        started=draft.started,
        base_commit=base,
        fingerprint=blake2b(repr(content).encode(), digest_size=16).hexdigest(),
        **draft.counts,
    )
    return SessionRef(summary, [(one.source, one.draft.part) for one in family], found.copied, roots, scratch)


def assemble(entry: SessionRef, cache: Cache) -> Session:
    own, *subagents = (turns_of(source, part, cache) for source, part in entry.logs)
    turns = list(without_copied(own, entry.copied))
    for subagent in subagents if turns else ():
        _add_subagent(turns, subagent)

    from_root = memoized(lambda path: relative(path, entry.roots))

    def inside(paths: tuple[str, ...]) -> tuple[str, ...]:
        return paths and tuple(dict.fromkeys(filter(None, map(from_root, paths))))

    def placed(call: ToolCall) -> ToolCall:
        if not (call.reads or call.edits or call.searches):
            return call
        searches = tuple([structs.replace(search, files=inside(search.files)) for search in call.searches])
        edits = tuple([path for path in call.edits if path not in entry.scratch])
        return structs.replace(call, reads=inside(call.reads), edits=inside(edits), searches=searches)

    summary = entry.summary
    return Session(
        id=summary.id,
        log=summary.log,
        host=summary.host,
        started=summary.started,
        base_commit=summary.base_commit,
        turns=tuple(structs.replace(turn, calls=tuple(map(placed, turn.calls))) for turn in turns),
    )


def _add_subagent(turns: list[Turn], subagent: tuple[Turn, ...]) -> None:
    """Add a subagent's calls to the turn that was under way, but not those that the parent's log holds too."""
    embedded = {call.id for turn in turns for call in turn.calls if is_unique(call.id)}
    for work in subagent:
        begun = [
            n
            for n, turn in enumerate(turns)
            if turn.started and work.started and turn.started <= work.started
        ]
        number = max(begun, default=0)
        calls = tuple(structs.replace(call, subagent=True) for call in work.calls if call.id not in embedded)
        turns[number] = structs.replace(turns[number], calls=turns[number].calls + calls)
