"""What a hook is worth over many sessions: its ceiling, its cost and its break-even, in steps and in dollars."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct, structs

from agent_hooks.evaluate.replay.account import Account, Amount
from agent_hooks.evaluate.replay.scoring import resampled_sums
from agent_hooks.evaluate.replay.token_sizes import TokenSizes

MIN_FINDS = 30
"""With fewer finds in the logs, the ceiling is too uncertain to fail a hook."""
MAX_BREAK_EVEN = 50
"""In percent. An agent takes only some of the hints, so a hook must pay well before its ceiling."""


class Balance(Struct, kw_only=True):
    ceiling: float
    """The steps that could have been saved if the agent had taken every hint: an upper bound, never a saving."""
    cost: float
    """In average steps. It is negative if the hook replaces more text than it adds."""
    ceiling_dollars: float | None
    """None if no session has a price, like `cost_dollars`."""
    cost_dollars: float | None
    break_even: float | None
    """Cost over ceiling, in percent. None if the ceiling is 0."""


class PartBalance(Balance, kw_only=True):
    times: int
    """How often it was sent or called."""
    chances: int
    """Finds of files that existed at the base commit, or tool calls."""
    hits: int
    """Finds whose file the text named, or tool calls that helped."""


class Worth(Balance, kw_only=True):
    interval: tuple[float | None, float | None]
    """The 95% interval of the break-even. An end is None where the ceiling is 0."""
    ceiling_interval: tuple[float, float]
    cost_interval: tuple[float, float]
    sessions: int
    steps: int
    estimated: bool
    """Some usage was not logged, and was estimated from the text."""
    gated: bool
    """The hook adds text or tools and the logs hold enough finds, so it fails unless it pays."""
    pays: bool
    """The break-even is at most `MAX_BREAK_EVEN`."""
    parts: dict[str, PartBalance]
    sizes: dict[int, PartBalance]
    """The main thread's text at other limits, in characters."""

    @property
    def fails(self) -> bool:
        return self.gated and not self.pays


def worth(accounts: Sequence[Account], finds: int, sizes: TokenSizes | None = None) -> Worth | None:
    """`finds` counts those in all the logs. None if there is no step to measure by."""
    accounts = [each for each in accounts if each.spent]
    if not accounts:
        return None
    units = _Units(accounts, sizes or TokenSizes())
    by_session = [units.in_steps(each, each.parts.values()) for each in accounts]
    ceiling, cost = map(sum, zip(*by_session, strict=True))
    ceilings, costs = resampled_sums(sorted(by_session))
    ratios = np.divide(100 * costs.clip(0), ceilings, out=np.full(len(costs), np.inf), where=ceilings > 0)
    low, high = (round(end, 1) if np.isfinite(end) else None for end in _middle_95(ratios))
    parts = {name: units.part([each.parts[name] for each in accounts]) for name in accounts[0].parts}
    return Worth(
        **structs.asdict(units.balance(by_session)),
        interval=(low, high),
        ceiling_interval=_middle_95(ceilings),
        cost_interval=_middle_95(costs),
        sessions=len(accounts),
        steps=sum(each.steps for each in accounts),
        estimated=any(each.estimated for each in accounts),
        gated=finds >= MIN_FINDS and any(part.times for part in parts.values()),
        pays=100 * cost <= MAX_BREAK_EVEN * ceiling,
        parts={name: part for name, part in parts.items() if part.times},
        sizes={size: units.part([each.sizes[size] for each in accounts]) for size in accounts[0].sizes},
    )


class _Units:
    """Turns amounts into average steps and dollars. Sessions with no price have an average step of their own."""

    def __init__(self, accounts: Sequence[Account], sizes: TokenSizes) -> None:
        self._accounts = accounts
        self._sizes = sizes
        self._step_costs: dict[bool, float] = {}
        for in_dollars in {each.in_dollars for each in accounts}:
            some = [each for each in accounts if each.in_dollars == in_dollars]
            self._step_costs[in_dollars] = sum(each.spent for each in some) / sum(each.steps for each in some)

    def in_steps(self, account: Account, amounts: Iterable[Amount]) -> tuple[float, float]:
        """The ceiling and the cost of some amounts of one session."""
        step_cost, ceiling, cost = self._step_costs[account.in_dollars], 0.0, 0.0
        for amount in amounts:
            ceiling += amount.saved + amount.saved_in_subagents / step_cost
            cost += self._sizes.cost(amount.cost) / step_cost
        return ceiling, cost

    def balance(self, by_session: Sequence[tuple[float, float]]) -> Balance:
        ceiling, cost = map(sum, zip(*by_session, strict=True))
        priced = [row for row, each in zip(by_session, self._accounts, strict=True) if each.in_dollars]
        dollars = [round(sum(column) * self._step_costs[True], 6) for column in zip(*priced, strict=True)]
        return Balance(
            ceiling=round(ceiling, 2),
            cost=round(cost, 2),
            ceiling_dollars=dollars[0] if priced else None,
            cost_dollars=dollars[1] if priced else None,
            break_even=round(100 * max(cost, 0) / ceiling, 1) if ceiling else None,
        )

    def part(self, amounts: Sequence[Amount]) -> PartBalance:
        """`amounts` has one for each session."""
        by_session = [
            self.in_steps(each, [amount]) for each, amount in zip(self._accounts, amounts, strict=True)
        ]
        return PartBalance(
            **structs.asdict(self.balance(by_session)),
            times=sum(amount.times for amount in amounts),
            chances=sum(amount.chances for amount in amounts),
            hits=sum(amount.hits for amount in amounts),
        )


def _middle_95(values: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5], method="nearest")
    return round(float(low), 2), round(float(high), 2)
