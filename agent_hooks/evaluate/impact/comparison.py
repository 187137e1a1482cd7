"""Comparing a measure between two arms, with an interval that stays valid however often it is looked at.

Values are compared as logarithms, since a few sessions are a hundred times the size of most. The standard error
comes from leaving out one session at a time. It is multiplied by Robbins's normal mixture boundary in place of
1.96, which bounds the chance that the interval ever misses, at any number of sessions.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

MIN_SESSIONS = 10
"""In each arm. With fewer, the standard error is itself too uncertain."""
_MIXTURE_SESSIONS = 25
"""Makes the interval narrowest at about 200 sessions."""
_POWER_Z = 0.84
"""A change of the size sought is then found four times in five."""
_CHANGES_SOUGHT = (30, 20, 10, 5)


class Sample(NamedTuple):
    """One entry for each session that has the measure. A session may give several values, one for each turn."""

    off: NDArray[np.bool_]
    holdout: NDArray[np.int64]
    log_sums: NDArray[np.float64]
    counts: NDArray[np.int64]


class Distribution(NamedTuple):
    """A measure's logarithms: their mean with the hook off, and one session's standard deviation."""

    mean: float
    spread: float


class Comparison(Struct, kw_only=True):
    change: float | None = None
    """The typical value with the hook on against off, in percent."""
    interval: tuple[float, float] | None = None
    verdict: Literal["better", "worse", "unclear"] = "unclear"
    sessions_on: int = 0
    sessions_off: int = 0
    more_sessions: int | None = None
    """About how many more it takes to see a change of `to_see` percent."""
    to_see: int | None = None


def sample_of(sessions: Sequence[tuple[bool, int, Sequence[int]]]) -> Sample:
    """From each session's arm (True for off), holdout and values."""
    kept = [session for session in sessions if session[2]]
    return Sample(
        np.array([off for off, _, _ in kept], dtype=np.bool_),
        np.array([holdout for _, holdout, _ in kept], dtype=np.int64),
        np.array([math.fsum(map(math.log1p, values)) for _, _, values in kept]),
        np.array([len(values) for _, _, values in kept], dtype=np.int64),
    )


def compare(sample: Sample, error_rate: float) -> Comparison:
    """`error_rate` is the false-positive rate, over all the times that the growing sample is compared."""
    result = Comparison(sessions_on=int((~sample.off).sum()), sessions_off=int(sample.off.sum()))
    size, baseline, difference, error = _estimate(sample)
    if size >= 2 * MIN_SESSIONS and min(result.sessions_on, result.sessions_off) >= MIN_SESSIONS:
        margin = _boundary(size, error_rate) * error + 1e-9
        low, high = difference - margin, difference + margin
        result.verdict = "better" if high < 0 else "worse" if low > 0 else "unclear"
        if baseline > 0:
            result.change = _percent(baseline, difference)
            result.interval = _percent(baseline, low), _percent(baseline, high)
    return result


def forecast(sample: Sample, error_rate: float, usual: Distribution) -> tuple[int | None, int | None]:
    """The largest change, in percent, that the sample is too small to detect, and how many more sessions that needs.

    `usual` is used until the sample is large enough to estimate its own distribution.
    """
    size, own = _estimate(sample)[0], distribution_of(sample)
    mean, spread = own if size >= 2 * MIN_SESSIONS and own.mean > 0 else usual
    share_off = float(sample.holdout.mean()) / 100 if len(sample.off) else 0.5
    for change in _CHANGES_SOUGHT if 0 < share_off < 1 else ():
        gap = mean - math.log1p((1 - change / 100) * math.expm1(mean))
        needed = 2.0 * MIN_SESSIONS
        while (_boundary(needed, error_rate) + _POWER_Z) * 2 * spread / math.sqrt(needed) > gap:
            needed *= 1.02
        if needed > size:
            return change, math.ceil((needed - size) / (4 * share_off * (1 - share_off)))
    return None, None


def distribution_of(sample: Sample) -> Distribution:
    size, baseline, _, error = _estimate(sample)
    return Distribution(baseline, error * math.sqrt(size) / 2)


def _estimate(sample: Sample) -> tuple[float, float, float, float]:
    """The effective sample size, the mean with the hook off, the difference and its standard error.

    Sessions are compared only with those that had the same holdout. Otherwise a change of holdout would mix the
    hook's effect with whatever else changed at that time.
    """
    rows = []
    for holdout in np.unique(sample.holdout):
        on, off = ((sample.holdout == holdout) & arm for arm in (~sample.off, sample.off))
        if min(on.sum(), off.sum()) >= 2:
            (mean_on, variance_on), (mean_off, variance_off) = _mean(sample, on), _mean(sample, off)
            size = 4 / (1 / on.sum() + 1 / off.sum())
            rows.append((size, mean_off, mean_on - mean_off, variance_on + variance_off))
    if not rows:
        return 0, 0, 0, 0
    sizes, baselines, differences, variances = np.array(rows).T
    weights = sizes / sizes.sum()
    return (
        float(sizes.sum()),
        float(weights @ baselines),
        float(weights @ differences),
        math.sqrt(weights**2 @ variances),
    )


def _mean(sample: Sample, chosen: NDArray[np.bool_]) -> tuple[float, float]:
    """The mean of the chosen sessions' values, and its jackknife variance."""
    sums, counts = sample.log_sums[chosen], sample.counts[chosen]
    without_each = (sums.sum() - sums) / (counts.sum() - counts)
    return float(sums.sum() / counts.sum()), float(without_each.var() * (len(sums) - 1))


def _boundary(size: float, error_rate: float) -> float:
    """How many standard errors wide each half of the interval is."""
    growth = 1 + size / _MIXTURE_SESSIONS
    return math.sqrt(growth * _MIXTURE_SESSIONS / size * math.log(growth / error_rate**2))


def _percent(baseline: float, difference: float) -> float:
    on = max(0.0, math.expm1(min(baseline + difference, 100)))
    return round(100 * (on / math.expm1(baseline) - 1), 1) + 0.0
