"""Failed calls in an agent that does its own retrying: what to ask of it, how often, and whether that worked."""

import time
from collections.abc import Callable

import msgspec

from agent_hooks.base.waits import forbids_retry
from agent_hooks.live.attempts import MAX_RETRIES, MAX_SHRINKS, MAX_WAIT
from agent_hooks.live.error_responses import Client
from agent_hooks.live.hooks import Hooks
from agent_hooks.plugin import Decision, Failure

_SUCCESSES_TO_RESET = 3
"""This many successes in a row restore the budget of shrinks. Up to two of them are the compaction itself."""
_EXPIRY_SECONDS = 600
_MAX_STREAKS = 1024


class _Streak(msgspec.Struct):
    """Retries or shrinks in a row."""

    count: int = 0
    successes: int = 0
    time: float = 0
    awaiting: tuple[Failure, Decision] | None = None
    """The last decision, until the next call shows whether it worked."""
    needed_help: bool = False
    """Left alone, the agent would have lost the turn by now."""


class RetryCounts(msgspec.Struct):
    """Retries are counted for each request. Shrinks are counted for each conversation, since they change it."""

    retries: dict[str, _Streak] = {}
    shrinks: dict[str, _Streak] = {}

    def __bool__(self) -> bool:
        return bool(self.retries or self.shrinks)


class Recovery:
    """Counts the retries and shrinks that were asked of a host. Not safe for use from two threads at once."""

    def __init__(self, hooks: Callable[[], Hooks], tally: RetryCounts | None = None) -> None:
        self._hooks = hooks
        self.tally = RetryCounts() if tally is None else tally

    def failed(
        self,
        failure: Failure,
        client: Client,
        request: str = "",
        conversation: str = "",
        *,
        session: str = "",
        can_shrink: bool = True,
    ) -> Decision | None:
        """The retry, shrink or stop to ask of the agent, or None if the error should pass as it is.

        `session` is the host's session id, for a caller whose hooks serve many sessions.
        """
        shrunk = self.tally.shrinks.get(conversation)
        just_compacted = shrunk and shrunk.successes == 1
        self._record_outcome(request, conversation, session, succeeded=False)
        decision = self._hooks_for(session).on_model_error(failure)
        if failure.status == 401 or client.has_own_screen(failure):  # on a 401, agents refresh their login
            return None
        if decision.action == "end":
            return decision if decision.stop_retries else None
        if decision.action == "shrink" and shrunk and just_compacted and client.compacts_once:
            shrunk.count = MAX_SHRINKS  # the turn is lost, so let the user see the provider's own text
        may_retry = (decision.retry_after or 0) <= MAX_WAIT and not forbids_retry(failure.headers)
        if decision.action == "retry" and may_retry:
            streak, limit = self.tally.retries.setdefault(request, _Streak()), MAX_RETRIES
        elif decision.action == "shrink" and can_shrink and client.can_shrink:
            streak, limit = self.tally.shrinks.setdefault(conversation, _Streak()), MAX_SHRINKS
        else:
            return None
        if streak.count >= limit:
            return None
        streak.count += 1
        streak.time = time.time()
        streak.awaiting = failure, decision
        streak.needed_help = (
            streak.count > client.own_retries(failure)
            if decision.action == "retry"
            else client.shrinking_helps(failure)
        )
        return decision

    def succeeded(self, request: str = "", conversation: str = "", *, session: str = "") -> None:
        self._record_outcome(request, conversation, session, succeeded=True)
        self.tally.retries.pop(request, None)
        shrinks = self.tally.shrinks.get(conversation)
        if shrinks and shrinks.successes >= _SUCCESSES_TO_RESET:
            del self.tally.shrinks[conversation]

    def _hooks_for(self, session: str) -> Hooks:
        return self._hooks()._for_session(session, "decide") if session else self._hooks()

    def _record_outcome(self, request: str, conversation: str, session: str, *, succeeded: bool) -> None:
        for streaks, key in ((self.tally.retries, request), (self.tally.shrinks, conversation)):
            for name, each in list(streaks.items()):
                if len(streaks) > _MAX_STREAKS or each.time < time.time() - _EXPIRY_SECONDS:
                    del streaks[name]
            if streak := streaks.get(key):
                streak.successes = streak.successes + 1 if succeeded else 0
                if awaiting := streak.awaiting:
                    streak.awaiting = None
                    self._hooks_for(session)._report_outcome(*awaiting, succeeded, saved=streak.needed_help)
