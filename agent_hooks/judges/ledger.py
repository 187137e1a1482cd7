"""Counting what a run asks, and holding it to its budget."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from agent_hooks.base.errors import Refusal
from agent_hooks.judge import Answer


@dataclass(frozen=True)
class JudgeUsage:
    calls: int = 0
    """HTTP requests, retries included."""
    cached: int = 0
    """Questions answered from the cache or a recording."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    """Dollars."""
    seconds: float = 0.0
    """Time spent waiting, summed over threads."""
    failures: int = 0
    """Times that a hook asked and got no answer."""
    late: int = 0
    """Requests of a trial that were answered after the hook would have given up inside an agent."""
    confidence_from: dict[str, int] = field(default_factory=dict)
    """How many different answers had each `Answer.confidence_from`."""


class Ledger:
    def __init__(self, max_cost: float | None) -> None:
        self._max_cost = max_cost
        self._totals: dict[str, Any] = defaultdict(int)
        self._reserved: list[float] = []
        self._answers: dict[str, Answer] = {}
        self._sources: Counter[str] = Counter()
        self._lock = Lock()

    @property
    def usage(self) -> JudgeUsage:
        with self._lock:
            return JudgeUsage(**self._totals, confidence_from=dict(self._sources))

    def count(self, **amounts: float) -> None:
        """Add to the named fields of `usage`."""
        with self._lock:
            for name, amount in amounts.items():
                self._totals[name] += amount

    @contextmanager
    def reserving(self, dollars: float) -> Iterator[None]:
        """Hold what a call could cost while it is under way, so that parallel calls cannot pass the budget."""
        with self._lock:
            spent = self._totals.get("cost", 0.0)
            if self._max_cost is not None and spent + sum(self._reserved) + dollars > self._max_cost:
                raise Refusal(
                    f"the judge's next call could pass --max-cost {self._max_cost:g} "
                    f"(${spent:.4f} spent); the answers so far are cached"
                )
            self._reserved.append(dollars)
        try:
            yield
        finally:
            with self._lock:
                self._reserved.remove(dollars)

    def note_used(self, answers: Mapping[str, Answer]) -> None:
        with self._lock:
            new = (answer for key, answer in answers.items() if key not in self._answers)
            self._sources.update(answer.confidence_from for answer in new if answer.confidence_from)
            self._answers.update(answers)

    def answers(self) -> dict[str, Answer]:
        """Every answer used so far, by its question's key."""
        with self._lock:
            return dict(self._answers)
