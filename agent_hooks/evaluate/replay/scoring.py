"""From cases to a score, its interval and a verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from msgspec import Struct

from agent_hooks.trial import Bar, Case

MIN_CASES = 30
_RESAMPLES = 2000

Verdict = Literal["pass", "fail", "insufficient"]


class Score(Struct, kw_only=True):
    cases: int
    baseline: float
    """Percent of cases right, like `score`."""
    score: float
    gain: float
    """Percentage points, like `interval`."""
    interval: tuple[float, float]
    fixes: int
    breaks: int
    groups: int
    """The sessions, or other groups, that the cases came from."""


class Control(Struct):
    name: str
    score: float
    """Percent of cases right."""


class Lead(Struct, kw_only=True):
    """A control that is clearly ahead of the hook."""

    name: str
    points: float
    interval: tuple[float, float]
    setting: str = ""
    """What the user can set to make the hook work as the control does."""


def score(cases: Sequence[Case]) -> Score:
    fixes = sum(case.hook and not case.baseline for case in cases)
    breaks = sum(case.baseline and not case.hook for case in cases)
    groups: dict[str, list[int]] = defaultdict(list)
    for case in cases:
        groups[case.group].append(case.hook - case.baseline)
    return Score(
        cases=len(cases),
        baseline=_percent(sum(case.baseline for case in cases), len(cases)),
        score=_percent(sum(case.hook for case in cases), len(cases)),
        gain=_percent(fixes - breaks, len(cases)),
        interval=_interval(sorted((sum(gains), len(gains)) for gains in groups.values())),
        fixes=fixes,
        breaks=breaks,
        groups=len(groups),
    )


def control_scores(cases: Sequence[Case]) -> dict[str, float]:
    """The percent right of each control that was tried on all the cases."""
    names = (
        [name for name in cases[0].controls if all(name in case.controls for case in cases)] if cases else []
    )
    return {name: _percent(sum(case.controls[name] for case in cases), len(cases)) for name in names}


def controls_ahead(cases: Sequence[Case], settings: Mapping[str, str]) -> list[Lead]:
    """The controls whose lead over the hook has an interval above zero, on the cases that they were tried on."""
    leads = []
    for name in dict.fromkeys(name for case in cases for name in case.controls):
        tried = [
            replace(case, baseline=case.hook, hook=case.controls[name])
            for case in cases
            if name in case.controls
        ]
        if len(tried) >= MIN_CASES and (lead := score(tried)).interval[0] > 0:
            leads.append(
                Lead(name=name, points=lead.gain, interval=lead.interval, setting=settings.get(name, ""))
            )
    return sorted(leads, key=lambda each: -each.points)


def best_control(controls: Mapping[str, float], baseline: Control | None) -> Control:
    """The cheap alternative that did best. The baseline, if given, is one of them, and loses a tie."""
    candidates = [Control(*each) for each in controls.items()] + ([baseline] if baseline else [])
    return max(candidates, key=lambda each: each.score)


def resampled_sums(rows: Sequence[tuple[float, float]]) -> tuple[np.ndarray, np.ndarray]:
    """The sums of both columns in each of the seeded bootstrap draws of whole rows."""
    first, second = np.array(rows).T
    random = np.random.RandomState(0)  # the one generator whose stream numpy never changes
    draws = (random.randint(len(rows), size=len(rows)) for _ in range(_RESAMPLES))
    sums = np.array([(first[drawn].sum(), second[drawn].sum()) for drawn in draws])
    return sums[:, 0], sums[:, 1]


def shortfalls(result: Score, bar: Bar, baseline: str = "the baseline") -> list[str]:
    """Why the bar was missed, if it was. Counts are compared, so that rounding cannot pass a hook."""
    missed = []
    if 100 * (result.fixes - result.breaks) < bar.gain * result.cases:
        missed.append(f"it is not {bar.gain:g} points ahead of {baseline}")
    elif result.fixes < bar.fixes_per_break * result.breaks:
        won = f"it wins {result.fixes:,} cases from {baseline} but loses {result.breaks:,}"
        missed.append(f"{won}, where it needs {bar.fixes_per_break:g} to 1")
    elif result.fixes < bar.fixes:
        missed.append(f"it wins {result.fixes} cases from {baseline}, where it needs {bar.fixes}")
    return missed


def verdict(result: Score, bar: Bar) -> Verdict:
    if result.cases < MIN_CASES:
        return "insufficient"
    return "fail" if shortfalls(result, bar) else "pass"


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 2) if whole else 0.0


def _interval(groups: list[tuple[int, int]]) -> tuple[float, float]:
    """The gain's 95% bootstrap interval. Whole groups are drawn, as one session's cases move together."""
    if not groups:
        return (0.0, 0.0)
    net, sizes = resampled_sums(groups)
    low, high = np.percentile(100 * net / sizes, [2.5, 97.5])
    return (round(float(low), 2), round(float(high), 2))
