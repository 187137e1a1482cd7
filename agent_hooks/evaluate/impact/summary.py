"""The result of `impact`: each hook's use, and each measure with it on against off."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct, structs

from agent_hooks.evaluate.impact.before_and_since import BeforeAndSince
from agent_hooks.evaluate.impact.comparison import Comparison, Distribution, compare, forecast, sample_of
from agent_hooks.evaluate.impact.counts import HookUse, SessionCounts, Work


class Measure(NamedTuple):
    values: Callable[[Work], Sequence[int]]
    error_rate: float
    """This measure's false-positive rate. The three add up to 5%."""
    usual: Distribution
    """Its distribution on the public sessions (benchmarks/impact_power.py)."""


MEASURES = {
    "exploring_steps": Measure(lambda work: work.exploring_steps, 0.03, Distribution(1.06, 0.56)),
    "steps": Measure(lambda work: [work.steps], 0.01, Distribution(3.74, 1.02)),
    "tokens": Measure(
        lambda work: [] if work.tokens is None else [work.tokens], 0.01, Distribution(14.9, 1.49)
    ),
}


class HookImpact(Struct, kw_only=True):
    sessions_on: int
    sessions_off: int
    sessions_without_log: int
    randomized: bool
    """Whether any session's arm was chosen at random. If not, the measures say nothing."""
    uses: int
    use: HookUse
    measures: dict[str, Comparison]
    compaction: BeforeAndSince | None = None
    """For a hook that sets the size at which agents compact."""


class Impact(Struct, kw_only=True):
    format: int = 1
    sessions: int
    hooks: dict[str, HookImpact]


def summarize(sessions: Sequence[SessionCounts], also: Sequence[str] = ()) -> Impact:
    """`also` names hooks to include even if no session recorded them."""
    names = sorted({name for session in sessions for name in session.hooks}.union(also))
    return Impact(
        sessions=sum(session.is_session for session in sessions),
        hooks={name: _hook_impact(name, [each for each in sessions if name in each.hooks]) for name in names},
    )


def _hook_impact(name: str, rows: list[SessionCounts]) -> HookImpact:
    use = HookUse(*map(sum, zip(*(structs.astuple(row.hooks[name].use) for row in rows), strict=True)))
    sessions = [(row.hooks[name], row.work) for row in rows if row.is_session]
    randomized = [(hook, work) for hook, work in sessions if hook.arm]
    logged = [(hook.arm == "off", hook.holdout, work) for hook, work in randomized if work and work.steps]
    measures = {key: Comparison() for key in MEASURES}
    for key, measure in MEASURES.items() if randomized else ():
        sample = sample_of([(off, holdout, measure.values(work)) for off, holdout, work in logged])
        result = measures[key] = compare(sample, measure.error_rate)
        if result.verdict == "unclear":
            result.to_see, result.more_sessions = forecast(sample, measure.error_rate, measure.usual)
        if result.more_sessions and len(sample.off):  # not every session has the measure
            result.more_sessions = math.ceil(result.more_sessions * len(logged) / len(sample.off))
    off = sum(hook.arm == "off" for hook, _ in sessions)
    return HookImpact(
        sessions_on=len(sessions) - off,
        sessions_off=off,
        sessions_without_log=sum(work is None for _, work in sessions),
        randomized=bool(randomized),
        uses=use.texts + use.calls + use.turns_saved,
        use=use,
        measures=measures,
    )
