"""Keeping count while a host does the retrying: bounds on both actions, and word of what followed each."""

import time
from collections.abc import Callable

import msgspec

from agent_hooks._live.hooks import Hooks
from agent_hooks.plugin import Decision, Failure

MAX_RETRIES = 5
MAX_SHRINKS = 2
MAX_WAIT = 120
"""Seconds. These three are the defaults of `Hooks.call`."""
_CALM_AFTER = 3
"""Successes in a row that end a run of shrinks. Compacting is itself up to two calls that succeed."""
_FORGET_AFTER = 600
"""Seconds."""
_KEPT = 1024


class _Streak(msgspec.Struct):
    count: int = 0
    successes: int = 0
    time: float = 0
    awaiting: tuple[Failure, Decision] | None = None
    """The last decision, until the next call shows how it turned out."""


class RetryCounts(msgspec.Struct):
    """Retries by request, since a retry repeats it, and shrinks by conversation, since a shrink changes it."""

    retries: dict[str, _Streak] = {}
    shrinks: dict[str, _Streak] = {}

    def __bool__(self) -> bool:
        return bool(self.retries or self.shrinks)


class Recovery:
    """Not safe for use from two threads at once."""

    def __init__(self, hooks: Callable[[], Hooks], tally: RetryCounts | None = None) -> None:
        self._hooks = hooks
        self.tally = RetryCounts() if tally is None else tally

    def failed(
        self, failure: Failure, request: str = "", conversation: str = "", *, can_shrink: bool = True
    ) -> Decision | None:
        """The retry or shrink to ask of the host, or None if the error should pass as it is."""
        self._settle(request, conversation, succeeded=False)
        decision = self._hooks().on_model_error(failure)
        if decision.action == "retry" and (decision.retry_after or 0) <= MAX_WAIT:
            streak, limit = self.tally.retries.setdefault(request, _Streak()), MAX_RETRIES
        elif decision.action == "shrink" and can_shrink:
            streak, limit = self.tally.shrinks.setdefault(conversation, _Streak()), MAX_SHRINKS
        else:
            return None
        if streak.count >= limit:
            return None
        streak.count += 1
        streak.time = time.time()
        streak.awaiting = failure, decision
        return decision

    def succeeded(self, request: str = "", conversation: str = "") -> None:
        self._settle(request, conversation, succeeded=True)
        self.tally.retries.pop(request, None)
        if conversation in self.tally.shrinks and self.tally.shrinks[conversation].successes >= _CALM_AFTER:
            del self.tally.shrinks[conversation]

    def _settle(self, request: str, conversation: str, *, succeeded: bool) -> None:
        for streaks, key in ((self.tally.retries, request), (self.tally.shrinks, conversation)):
            for name, each in list(streaks.items()):
                if len(streaks) > _KEPT or each.time < time.time() - _FORGET_AFTER:
                    del streaks[name]
            if streak := streaks.get(key):
                streak.successes = streak.successes + 1 if succeeded else 0
                if awaiting := streak.awaiting:
                    streak.awaiting = None
                    self._hooks().record_outcome(*awaiting, succeeded=succeeded)
