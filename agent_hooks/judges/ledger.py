"""Counting what a run asks, and holding it to its budget."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock

from agent_hooks.base.errors import Refusal
from agent_hooks.judge import Answer


@dataclass(frozen=True)
class JudgeUsage:
    calls: int = 0
    """HTTP requests, retries included."""
    cached: int = 0
    """Questions answered from the cache or a recording."""
    input_tokens: int = 0
    cost: float = 0.0
    """Dollars."""
    seconds: float = 0.0
    """Time spent waiting, summed over threads."""
    failures: int = 0
    """Times that a hook asked and got no answer."""


class Ledger:
    def __init__(self, price: float, max_cost: float | None) -> None:
        self._token_price = price / 1_000_000
        self._max_cost = max_cost
        self._counts: Counter[str] = Counter()
        self._seconds = 0.0
        self._reserved = 0
        self._answers: dict[str, Answer] = {}
        self._lock = Lock()

    @property
    def usage(self) -> JudgeUsage:
        with self._lock:
            cost = self._counts["input_tokens"] * self._token_price
            return JudgeUsage(**self._counts, cost=cost, seconds=self._seconds)

    def count(self, *, seconds: float = 0.0, **counts: int) -> None:
        with self._lock:
            self._counts.update(counts)
            self._seconds += seconds

    @contextmanager
    def reserving(self, tokens: int) -> Iterator[None]:
        """Hold a call's likely cost while it is under way, so that parallel calls cannot pass the budget."""
        with self._lock:
            spent = self._counts["input_tokens"]
            likely = (spent + self._reserved + tokens) * self._token_price
            if self._max_cost is not None and likely > self._max_cost:
                raise Refusal(
                    f"the judge's next call would pass --max-cost {self._max_cost:g} "
                    f"(${spent * self._token_price:.4f} spent); the answers so far are cached"
                )
            self._reserved += tokens
        try:
            yield
        finally:
            with self._lock:
                self._reserved -= tokens

    def note_used(self, answers: Mapping[str, Answer]) -> None:
        with self._lock:
            self._answers.update(answers)

    def answers(self) -> dict[str, Answer]:
        """Every answer used so far, by its question's key."""
        with self._lock:
            return dict(self._answers)
