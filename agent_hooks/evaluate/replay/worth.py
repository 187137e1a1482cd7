"""What a hook is worth over many sessions: its ceiling, its cost and its break-even, in average steps."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from agent_hooks.evaluate.replay.account import MAIN, SUBAGENTS, Account, Amount
from agent_hooks.evaluate.replay.scoring import resampled_sums

MIN_FINDS = 30
"""With fewer finds in the logs, the ceiling is too uncertain to fail a hook."""


class Balance(Struct, kw_only=True):
    ceiling: float
    """The steps that could have been saved if the agent had taken every hint: an upper bound, never a saving."""
    cost: float
    break_even: float | None
    """Cost over ceiling, in percent. None if the ceiling is 0."""


class PartBalance(Balance, kw_only=True):
    times: int
    """How often it was sent or called."""
    chances: int
    """Finds of files that existed at the base commit, or calls."""
    hits: int
    """Those that it named, or that helped."""


class Worth(Balance, kw_only=True):
    interval: tuple[float | None, float | None]
    """The 95% interval of the break-even. None is an end with no ceiling."""
    ceiling_interval: tuple[float, float]
    cost_interval: tuple[float, float]
    sessions: int
    steps: int
    estimated: bool
    """Some usage was not logged, and was estimated from the text."""
    gated: bool
    """The hook adds text unasked and the logs hold enough finds, so a cost above the ceiling fails it."""
    pays: bool
    """The cost is not above the ceiling."""
    parts: dict[str, PartBalance]
    sizes: dict[int, PartBalance]
    """The main thread's text at other limits, in characters."""

    @property
    def fails(self) -> bool:
        return self.gated and not self.pays


def worth(accounts: Sequence[Account], finds: int) -> Worth | None:
    """`finds` counts those in all the logs. None if there is no step to measure by."""
    steps, spent = sum(each.steps for each in accounts), sum(each.spent for each in accounts)
    if not steps or not spent:
        return None
    step_cost = spent / steps
    parts = {name: _part([each.parts[name] for each in accounts], step_cost) for name in accounts[0].parts}
    sizes = {size: _part([each.sizes[size] for each in accounts], step_cost) for size in accounts[0].sizes}
    ceiling, cost = _in_steps((part for each in accounts for part in each.parts.values()), step_cost)
    ceilings, costs = resampled_sums(sorted(_in_steps(each.parts.values(), step_cost) for each in accounts))
    ratios = np.divide(100 * costs.clip(0), ceilings, out=np.full(len(costs), np.inf), where=ceilings > 0)
    low, high = (round(end, 1) if np.isfinite(end) else None for end in _middle_95(ratios))
    return Worth(
        ceiling=round(ceiling, 2),
        cost=round(cost, 2),
        break_even=_break_even(ceiling, cost),
        interval=(low, high),
        ceiling_interval=_middle_95(ceilings),
        cost_interval=_middle_95(costs),
        sessions=len(accounts),
        steps=steps,
        estimated=any(each.estimated for each in accounts),
        gated=finds >= MIN_FINDS and bool(parts[MAIN].times or parts[SUBAGENTS].times),
        pays=cost <= ceiling,
        parts={name: part for name, part in parts.items() if part.times},
        sizes=sizes,
    )


def _in_steps(amounts: Iterable[Amount], step_cost: float) -> tuple[float, float]:
    """The ceiling and the cost."""
    ceiling = cost = 0.0
    for amount in amounts:
        ceiling += amount.saved + amount.saved_in_subagents / step_cost
        cost += amount.cost / step_cost
    return ceiling, cost


def _part(amounts: Sequence[Amount], step_cost: float) -> PartBalance:
    ceiling, cost = _in_steps(amounts, step_cost)
    return PartBalance(
        ceiling=round(ceiling, 2),
        cost=round(cost, 2),
        break_even=_break_even(ceiling, cost),
        times=sum(amount.times for amount in amounts),
        chances=sum(amount.chances for amount in amounts),
        hits=sum(amount.hits for amount in amounts),
    )


def _break_even(ceiling: float, cost: float) -> float | None:
    return round(100 * max(cost, 0) / ceiling, 1) if ceiling else None


def _middle_95(values: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5], method="nearest")
    return round(float(low), 2), round(float(high), 2)
