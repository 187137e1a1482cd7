"""Retrying one model call: the budgets, the result of each attempt, and how long to wait before the next."""

import random
from dataclasses import dataclass
from typing import Generic, TypeVar

from agent_hooks.base.errors import InputError
from agent_hooks.live.failures import is_failed_response
from agent_hooks.plugin import Decision

MAX_RETRIES = 5
MAX_SHRINKS = 2
MAX_WAIT = 120.0
"""The longest wait before a retry, in seconds. If the server asks for more, the call is not retried."""
FIRST_BACKOFF = 0.5
"""Seconds before the first retry. Each later wait is twice the one before."""
_LONGEST_BACKOFF = 30.0
_JITTER = 0.25

T = TypeVar("T")


class AttemptResult(Generic[T]):
    """What one attempt returned or, as a context manager, raised. Ctrl-C and cancellation pass through."""

    value: T
    _raised: Exception | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, raised: BaseException | None, traceback: object) -> bool:
        if isinstance(raised, Exception):
            self._raised = raised
        return self._raised is not None

    @property
    def error(self) -> object | None:
        """The exception, or the HTTP error response. None means success."""
        if self._raised is not None:
            return self._raised
        return self.value if is_failed_response(self.value) else None

    def unwrap(self) -> T:
        """Return or raise, as the attempt did."""
        if self._raised is not None:
            raise self._raised
        return self.value


@dataclass
class Attempts:
    """The retries and shrinks that one call has left."""

    retries: int
    shrinks: int
    backoff: float
    max_wait: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not value >= 0:
                raise InputError(f"{name} must be 0 or more, not {value!r}")

    def spend(self, decision: Decision) -> float | None:
        """Seconds to wait before acting on the decision, or None to give up."""
        if decision.action == "shrink" and self.shrinks >= 1:
            self.shrinks -= 1
            return 0.0
        named = decision.retry_after or 0.0
        if decision.action != "retry" or self.retries < 1 or named > self.max_wait:
            return None
        # Jitter only adds, since a retry sent before the server's time is wasted.
        wait = max(named, self.backoff) * random.uniform(1, 1 + _JITTER)
        self.retries -= 1
        self.backoff = max(self.backoff, min(self.backoff * 2, _LONGEST_BACKOFF))
        return min(wait, self.max_wait)
