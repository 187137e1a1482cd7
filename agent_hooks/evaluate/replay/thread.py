"""What a thread's steps cost, and what it would cost to carry more text through them."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from agent_hooks.evaluate.replay.token_sizes import ByteCosts, TextKind
from replay_corpus.costs import Call, Rates

K = TypeVar("K")
N = TypeVar("N", int, float)

_FREE = Rates(0, 0, 0, 0, 0)
# A cache ends at a block's edge, so a call that reads this share of an earlier prompt has read all that it could.
_CACHED_SHARE = 0.9


class Thread:
    """The main thread or a subagent's. Costs are in dollars, or with `relative` rates in input tokens."""

    def __init__(self, calls: Sequence[Call], relative: Rates | None = None, agent: str = "") -> None:
        self.calls = calls
        self.steps = [call.step for call in calls]
        self.agent = agent
        self._rates = [relative or call.rates or _FREE for call in calls]
        self.spent = sum(rates.of(call.usage) for call, rates in zip(calls, self._rates, strict=True))

    @property
    def whole(self) -> range:
        return range(len(self.steps))

    def kept(self, start: int) -> range:
        """The steps that carry a text which is first sent with step `start`: those before the next compaction."""
        later = range(start + 1, len(self.steps))
        return range(start, next((each for each in later if self.steps[each].compacted), len(self.steps)))

    def carrying_cost(
        self, size: int, during: range, *, is_paths: bool = False, at_top: bool = False
    ) -> ByteCosts:
        """A text is written to the cache once and then read, and is paid for again where the cache had lost it.

        It follows the prompt of its first step. With `at_top` it precedes all else, as tool definitions do.
        """
        costs: dict[str, float] = {}
        offset = self.calls[during.start].usage.prompt if during and not at_top else 0
        for position in during:
            call, rates = self.calls[position], self._rates[position]
            is_cached = call.usage.cache_read > _CACHED_SHARE * min(offset, call.usage.prompt)
            rate = (
                rates.cache_read if is_cached and position > during.start else rates.of_new_token(call.usage)
            )
            costs[call.step.model] = costs.get(call.step.model, 0) + size * rate
        return {TextKind(model, is_paths): cost for model, cost in costs.items()}

    def opening_cost(self, size: int, *, is_paths: bool = False) -> ByteCosts:
        """The cost of a text that every step carries, as an instruction file is loaded again after a compaction."""
        costs: ByteCosts = {}
        for start in self.whole:
            if not start or self.steps[start].compacted:
                add_to(costs, self.carrying_cost(size, self.kept(start), is_paths=is_paths))
        return costs


def add_to(total: dict[K, N], amounts: Mapping[K, N]) -> None:
    for name, amount in amounts.items():
        total[name] = total.get(name, 0) + amount
