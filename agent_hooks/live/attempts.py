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
_LEAST_COUNTED_WAIT = 5.0
"""A shorter wait uses up this much of `retry_for`, so that a loop with no backoff ends too."""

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

    retries: int | None
    """None allows `MAX_RETRIES`, and more for as long as a decision's `retry_for` lasts."""
    shrinks: int
    backoff: float
    max_wait: float
    _retried: int = 0
    _waited: float = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not value >= 0:
                raise InputError(f"{name} must be 0 or more, not {value!r}")

    def spend(self, decision: Decision) -> float | None:
        """Seconds to wait before acting on the decision, or None to give up."""
        if decision.action == "shrink" and self.shrinks >= 1:
            self.shrinks -= 1
            return 0.0
        named = decision.retry_after or 0.0
        if decision.action != "retry" or not self._may_retry(decision) or named > self.max_wait:
            return None
        # Jitter only adds, since a retry sent before the server's time is wasted.
        wait = min(max(named, self.backoff) * random.uniform(1, 1 + _JITTER), self.max_wait)
        self._retried += 1
        self._waited += max(wait, _LEAST_COUNTED_WAIT)
        self.backoff = max(self.backoff, min(self.backoff * 2, _LONGEST_BACKOFF))
        return wait

    def _may_retry(self, decision: Decision) -> bool:
        if self.retries is not None:
            return self._retried + 1 <= self.retries
        return self._retried < MAX_RETRIES or self._waited < (decision.retry_for or 0)
