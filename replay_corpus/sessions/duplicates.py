"""Counting each piece of work once, although logs are stored again, resumed and forked."""

from collections.abc import Sequence

from msgspec import Struct, structs

from replay_corpus.model import Turn
from replay_corpus.problems import Problems
from replay_corpus.sessions.parse import Draft
from replay_corpus.sources.sources import LogSource


class LoggedSession(Struct):
    """A session in one log."""

    source: LogSource
    draft: Draft
    copied: int = 0
    """How many of its first calls belong to the session that it was forked from."""
    subagents: list["LoggedSession"] = []


def distinct(found: Sequence[LoggedSession], problems: Problems) -> list[LoggedSession]:
    """The fullest copy of each session, with its subagents under it and what it copied marked."""
    fullest: dict[tuple[str, str, str], LoggedSession] = {}
    for one in sorted(
        found, key=lambda one: (-len(one.draft.call_digests), -one.source.size, one.source.label)
    ):
        fullest.setdefault((one.draft.host, one.draft.parent, one.draft.id), one)
    sessions = _nest_subagents(list(fullest.values()))
    kept = _without_contained(sessions)
    problems.add("duplicate", count=len(found) - len(fullest) + len(sessions) - len(kept))
    seen: set[int] = set()
    for one in sorted(kept, key=lambda one: one.draft.started.timestamp() if one.draft.started else 0):
        digests = _digests(one)
        if not seen.isdisjoint(digests):
            one.copied = next((position for position, digest in enumerate(digests) if digest not in seen), 0)
        seen.update(digests)
    return kept


def _digests(one: LoggedSession) -> list[int]:
    return memoryview(one.draft.call_digests).cast("Q").tolist()


def _nest_subagents(found: list[LoggedSession]) -> list[LoggedSession]:
    """Put each subagent under the session at the top of its chain. One with no parent here stands alone."""
    by_id = {(one.draft.host, one.draft.id): one for one in found}
    sessions: list[LoggedSession] = []
    for one in found:
        chain = [one]
        while (parent := by_id.get((one.draft.host, chain[-1].draft.parent))) is not None:
            if any(parent is link for link in chain):
                chain = [one]
                break
            chain.append(parent)
        (sessions if len(chain) == 1 else chain[-1].subagents).append(one)
    return sessions


def _without_contained(longest_first: list[LoggedSession]) -> list[LoggedSession]:
    """Drop each session of which a longer one holds every call."""
    holders: dict[int, LoggedSession] = {}
    kept = []
    for one in longest_first:
        digests = _digests(one)
        if digests and all(digest in holders for digest in digests):
            holders[digests[-1]].subagents += one.subagents
        else:
            kept.append(one)
            holders.update(dict.fromkeys(digests, one))
    return kept


def without_copied(turns: tuple[Turn, ...], copied: int) -> tuple[Turn, ...]:
    """The turns after the first `copied` calls of the main thread."""
    for number, turn in enumerate(turns):
        if not copied:
            return turns[number:]
        calls = sum(len(step.calls) for step in turn.steps)
        if calls > copied:
            return (_rest_of(turn, copied), *turns[number + 1 :])
        copied -= calls
    return ()


def _rest_of(turn: Turn, copied: int) -> Turn:
    steps = list(turn.steps)
    while copied >= len(steps[0].calls) and copied:
        copied -= len(steps.pop(0).calls)
    steps[0] = structs.replace(steps[0], calls=steps[0].calls[copied:])
    ids = {call.id for step in steps for call in step.calls}
    subagents = tuple(
        subagent for subagent in turn.subagents if subagent.call_id in ids or not subagent.call_id
    )
    return structs.replace(turn, steps=tuple(steps), subagents=subagents)
