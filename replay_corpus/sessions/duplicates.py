"""Counting each piece of work once, although logs are stored again, resumed and forked."""

from collections.abc import Sequence

from msgspec import Struct, structs

from replay_corpus.formats.fingerprints import unpack
from replay_corpus.model import Subagent, Turn
from replay_corpus.problems import Problems
from replay_corpus.sessions.parse import Draft
from replay_corpus.sources.sources import LogSource


class Copied(Struct, frozen=True):
    """How much of the start of a main thread was copied from another log.

    Steps are recognized only if they have usage, and tool calls always, so both are counted.
    """

    calls: int = 0
    steps: int = 0

    def __bool__(self) -> bool:
        return bool(self.calls or self.steps)


class LoggedSession(Struct):
    """A session in one log."""

    source: LogSource
    draft: Draft
    copied: Copied = Copied()
    subagents: list["LoggedSession"] = []


def distinct(found: Sequence[LoggedSession], problems: Problems) -> list[LoggedSession]:
    """The fullest copy of each session, with its subagents under it and what it copied marked."""
    fullest: dict[tuple[str, str, str], LoggedSession] = {}
    for one in sorted(
        found, key=lambda one: (-len(one.draft.call_digests), -one.source.size, one.source.label)
    ):
        fullest.setdefault((one.draft.host, one.draft.parent, one.draft.id), one)
    sessions = _nest_subagents(list(fullest.values()))
    seen = _Seen()
    kept = []
    for one in sorted(_without_contained(sessions), key=_start):
        original = seen.original_of(one)
        seen.add(one, original)
        if original and _adds_nothing(one):
            original.subagents += one.subagents
        else:
            kept.append(one)
    for one in kept:
        for subagent in sorted(one.subagents, key=_start):
            seen.add(subagent, one)
    problems.add("duplicate", count=len(found) - len(fullest) + len(sessions) - len(kept))
    return kept


class _Seen:
    """The calls and steps that have been counted, each with the first log that held it."""

    def __init__(self) -> None:
        self._holders: dict[int, LoggedSession] = {}
        self._by_id: dict[str, LoggedSession] = {}

    def original_of(self, one: LoggedSession) -> LoggedSession | None:
        """The earlier session that this one was forked or resumed from."""
        first = next((step for step in unpack(one.draft.step_fingerprints) if step.content), None)
        for key in (*_digests(one)[:1], first and first.unique_id):
            if key and key in self._holders:
                return self._holders[key]
        if one.draft.forked_from in self._by_id:
            return self._by_id[one.draft.forked_from]
        alike = self._holders.get(first.content_and_time) if first else None
        # A fork goes its own way. Two sessions that are alike to the end are runs of one script.
        return alike if alike and _contents(alike) != _contents(one) else None

    def add(self, one: LoggedSession, original: LoggedSession | None) -> None:
        """Mark what the log copied, and remember the rest."""
        digests, steps = _digests(one), unpack(one.draft.step_fingerprints)
        calls = next((n for n, digest in enumerate(digests) if digest not in self._holders), len(digests))
        copied_steps = 0
        if original:
            of_original = _step_keys(original)
            for position, step in enumerate(steps):
                known = step.unique_id in self._holders or step.content_and_time in self._holders
                if known or not of_original.isdisjoint(step):
                    copied_steps = position + 1
                elif step.content:
                    break
        one.copied = Copied(calls, copied_steps)
        self._by_id[one.draft.id] = one
        for key in (*digests, *[key for step in steps for key in step[:2] if key]):
            self._holders.setdefault(key, one)


def _start(one: LoggedSession) -> float:
    return one.draft.started.timestamp() if one.draft.started else 0


def _digests(one: LoggedSession) -> list[int]:
    return memoryview(one.draft.call_digests).cast("Q").tolist()


def _step_keys(one: LoggedSession) -> set[int]:
    return set(memoryview(one.draft.step_fingerprints).cast("q")) - {0}


def _contents(one: LoggedSession) -> list[int]:
    return [step.content for step in unpack(one.draft.step_fingerprints)]


def _adds_nothing(one: LoggedSession) -> bool:
    return 0 < one.copied.steps == len(_contents(one))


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
    """Drop each session whose tool calls and last paid step are all in a longer one."""
    holders: dict[int, LoggedSession] = {}
    kept = []
    for one in longest_first:
        digests = _digests(one)
        holder = holders[digests[-1]] if digests and all(digest in holders for digest in digests) else None
        if holder and _has_last_step(holder, one):
            holder.subagents += one.subagents
        else:
            kept.append(one)
            holders.update(dict.fromkeys(digests, one))
    return kept


def _has_last_step(holder: LoggedSession, one: LoggedSession) -> bool:
    paid = [step for step in unpack(one.draft.step_fingerprints) if step.content]
    return not paid or not _step_keys(holder).isdisjoint(paid[-1])


def without_copied(turns: tuple[Turn, ...], copied: Copied) -> tuple[Turn, ...]:
    """The turns without the steps and calls that were copied."""
    calls, steps = copied.calls, copied.steps
    for number, turn in enumerate(turns):
        if calls <= 0 and steps <= 0:
            return turns[number:]
        in_turn = sum(len(step.calls) for step in turn.steps)
        if in_turn <= calls and not any(step.usage for step in turn.steps):
            # Without usage, a reply after the last copied call is taken to be a copy too.
            calls, steps = calls - in_turn, steps - len(turn.steps)
            continue
        for position, step in enumerate(turn.steps):
            if steps <= 0 and (calls <= 0 or calls < len(step.calls)):
                return (_rest_of(turn, position, max(calls, 0)), *turns[number + 1 :])
            calls, steps = calls - len(step.calls), steps - 1
    return ()


def _rest_of(turn: Turn, position: int, copied_calls: int) -> Turn:
    """The turn from one of its steps on, with the subagents that were started from there on."""
    first, *others = turn.steps[position:]
    steps = (structs.replace(first, calls=first.calls[copied_calls:]), *others)
    ids = {call.id for step in steps for call in step.calls}
    last_copied = turn.steps[position - 1].time if position else None

    def is_new(subagent: Subagent) -> bool:
        if subagent.call_id:
            return subagent.call_id in ids
        began = subagent.steps[0].time if subagent.steps else None
        return began is None or last_copied is None or began > last_copied

    return structs.replace(turn, steps=steps, subagents=tuple(filter(is_new, turn.subagents)))
