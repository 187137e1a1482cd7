"""The result and the verdict of a trial that simulates costs, and has no right and wrong cases."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from agent_hooks.evaluate.replay.scoring import Verdict, resampled_sums
from agent_hooks.simulation import SessionCost, Simulation

MIN_SESSIONS = 30
MIN_PERCENT = 5
CHEAPER_PER_DEARER = 3


class SavingAtSize(Struct):
    percent: float
    cautious_percent: float
    compactions: int


class Saving(Struct, kw_only=True):
    """All of it is simulated. Percentages are of what the main threads would cost in the agent as it is today."""

    tokens: int
    percent: float
    cautious_percent: float
    interval: tuple[float, float]
    """The 95% interval of `cautious_percent`."""
    dollars: float
    cautious_dollars: float
    compactions: int
    cheaper: int
    """The sessions that cost less by the cautious figure. `dearer` counts those that cost more."""
    dearer: int
    sessions: int
    hosts: list[str]
    """The agents whose sessions were scored, and did not cost more in all."""
    by_size: dict[int, SavingAtSize]
    assumptions: str
    largest_prompts: dict[str, int] = {}
    """The largest prompt that each model was sent, in these sessions or those of earlier trials."""

    @property
    def verdict(self) -> Verdict:
        if self.sessions < MIN_SESSIONS:
            return "insufficient"
        return "fail" if self.shortfall else "pass"

    @property
    def shortfall(self) -> str:
        """The first rule that it misses, as a clause, or ""."""
        if self.cautious_percent < MIN_PERCENT:
            return f"its cautious saving is under {MIN_PERCENT}% of what the main conversations cost"
        if self.interval[0] <= 0:
            return "the saving rests on too few sessions to be sure of"
        if self.cheaper < CHEAPER_PER_DEARER * self.dearer:
            return f"it needs {CHEAPER_PER_DEARER} cheaper sessions for each dearer one"
        return ""


def sum_saving(simulation: Simulation) -> Saving:
    sessions, total = simulation.sessions, _at_size(simulation.sessions)
    by_host: dict[str, float] = defaultdict(float)
    for session in sessions:
        by_host[session.host] += session.cautious_saving
    return Saving(
        tokens=simulation.tokens,
        percent=total.percent,
        cautious_percent=total.cautious_percent,
        interval=_interval(sessions),
        dollars=round(sum(each.saving for each in sessions), 4),
        cautious_dollars=round(sum(by_host.values()), 4),
        compactions=total.compactions,
        cheaper=sum(each.cautious_saving > 0 for each in sessions),
        dearer=sum(each.cautious_saving < 0 for each in sessions),
        sessions=len(sessions),
        hosts=sorted(host for host, saving in by_host.items() if saving >= 0),
        by_size={size: _at_size(costs) for size, costs in simulation.by_size.items()},
        assumptions=simulation.assumptions,
    )


def _at_size(sessions: Sequence[SessionCost]) -> SavingAtSize:
    dollars = sum(each.dollars for each in sessions) or 1
    return SavingAtSize(
        percent=_rounded_down(100 * sum(each.saving for each in sessions) / dollars),
        cautious_percent=_rounded_down(100 * sum(each.cautious_saving for each in sessions) / dollars),
        compactions=sum(each.compactions for each in sessions),
    )


def _interval(sessions: Sequence[SessionCost]) -> tuple[float, float]:
    if not (rows := sorted((each.cautious_saving, each.dollars) for each in sessions if each.dollars)):
        return (0.0, 0.0)
    saved, spent = resampled_sums(rows)
    low, high = np.percentile(100 * saved / spent, [2.5, 97.5])
    return (_rounded_down(low), _rounded_down(high))


def _rounded_down(percent: float) -> float:
    """So that rounding cannot pass a hook."""
    return float(np.floor(100 * percent) / 100)
