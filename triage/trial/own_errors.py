"""The user's own errors whose right action is known, because a retry or a shrink resolved them.

A failure that nothing resolved has no known right action, since the outage may just have lasted.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from agent_hooks.plugin import Failure, Skip
from replay_corpus import Session
from replay_corpus.base.secrets import mask_secrets
from triage.journal import JournalLine
from triage.rule.kinds import Action
from triage.rule.parsing import plain_text, without_ids

ResolvedError = tuple[Failure, Action]

_ACTION_THAT_WORKED: dict[str, Action] = {"retry_worked": "retry", "shrink_worked": "shrink"}
_UNRESOLVED = "errors that no retry or shrink resolved"
_REPEATED = "repeats of an error already counted"
_LONGEST_TURN = timedelta(hours=12)
# A host logs a body inside words of its own, or only a part of it.
_SHARED_WORDS = 0.6


def from_journal(entries: Sequence[JournalLine | None]) -> Iterator[ResolvedError | Skip]:
    """Yields each wording once, so that one long outage does not dominate the score."""
    seen = set()
    decisions = resolved = 0
    for entry in entries:
        if entry is None:
            yield Skip("damaged lines in triage's journal")
        elif entry.succeeded is None:
            decisions += 1
        elif action := entry.action_that_worked:
            resolved += 1
            key = (_words(entry.failure.message), entry.failure.status, action)
            yield Skip(_REPEATED) if key in seen else (entry.failure, action)
            seen.add(key)
    if decisions > resolved:
        yield Skip(_UNRESOLVED, decisions - resolved)


def from_session(session: Session, journal: Sequence[JournalLine | None]) -> Iterator[ResolvedError | Skip]:
    """Yields each wording once a session, and skips those that the journal has from the same turn."""
    resolved = [entry for entry in journal if entry and entry.action_that_worked]
    seen = set()
    for number, turn in enumerate(session.turns):
        following = next((each.started for each in session.turns[number + 1 :] if each.started), None)
        for error in turn.errors:
            action, words = _ACTION_THAT_WORKED.get(error.followed), _words(error.message)
            key = (words, error.status, action)
            if action is None:
                yield Skip(_UNRESOLVED)
            elif key in seen or _journalled(words, turn.started or session.started, following, resolved):
                yield Skip(_REPEATED)
            else:
                yield Failure(message=error.message, status=error.status), action
            seen.add(key)


def _journalled(
    words: frozenset[str], start: datetime | None, end: datetime | None, resolved: Sequence[JournalLine]
) -> bool:
    if start is None:
        return False
    first = start.astimezone(UTC).replace(microsecond=0)
    last = end.astimezone(UTC) if end else first + _LONGEST_TURN
    others = (_words(entry.failure.message) for entry in resolved if first <= entry.time <= last)
    return any(len(words & other) >= _SHARED_WORDS * min(len(words), len(other)) for other in others)


def _words(message: str) -> frozenset[str]:
    """The words of an error, without ids and numbers, which differ each time."""
    return frozenset(re.findall(r"[^\W\d_]+", without_ids(mask_secrets(plain_text(message))).lower()))
