"""The coordinates for the page's charts."""

import math
from typing import NamedTuple

from agent_hooks.evaluate.replay.report import HookReport
from agent_hooks.evaluate.replay.saving import Saving
from agent_hooks.evaluate.replay.worth import Worth
from agent_hooks.trial import Table

_TICK = 10
_MAX_LABELS = 8
_LABEL_WIDTH = 38


class GainScale(NamedTuple):
    """An axis of percentage points that holds zero, the bar and the interval."""

    low: float
    high: float

    def at(self, points: float) -> str:
        return f"{100 * (points - self.low) / (self.high - self.low):.1f}%"

    def between(self, start: float, end: float) -> str:
        return self.at(self.low + end - start)


def gain_scale(hook: HookReport) -> GainScale:
    marks = (0, hook.bar.gain, hook.gain, *hook.interval)
    return GainScale(
        _TICK * math.floor(min(marks) / _TICK - 0.5), _TICK * math.ceil(max(marks) / _TICK + 0.5)
    )


class Curves(NamedTuple):
    """Lines in a box of 400 by 220."""

    lines: list[tuple[str, list[tuple[float, float]]]]
    across: list[tuple[float, str]]
    """The horizontal axis's labels."""
    up: list[tuple[float, str]]


def curves(table: Table) -> Curves:
    labels = table.columns[1:]
    xs = [round(44 + 336 * index / max(len(labels) - 1, 1), 1) for index in range(len(labels))]
    every = math.ceil(len(labels) / _MAX_LABELS) or 1
    return Curves(
        lines=[
            (str(name), [(x, _height(y)) for x, y in zip(xs, values, strict=False) if not isinstance(y, str)])
            for name, *values in table.rows
        ],
        across=list(zip(xs, labels, strict=True))[::-every],
        up=[(_height(percent), f"{percent}%") for percent in range(0, 101, 25)],
    )


def size_curves(worth: Worth) -> Curves:
    """Ceiling and cost in steps, over the text's size. Both axes are linear and start at zero."""
    xs = [round(44 + 336 * size / max(worth.sizes), 1) for size in worth.sizes]
    series = {
        "ceiling, in steps (an upper bound)": [part.ceiling for part in worth.sizes.values()],
        "cost, in steps": [part.cost for part in worth.sizes.values()],
    }
    tick = _round_up(max(map(max, series.values())) / 4)
    return Curves(
        lines=[
            (name, [(x, _height(25 * y / tick)) for x, y in zip(xs, ys, strict=True)])
            for name, ys in series.items()
        ],
        across=[(x, f"{size:,}") for x, size in zip(xs, worth.sizes, strict=True)][::-2],
        up=[(_height(25 * number), f"{number * tick:,g}") for number in range(5)],
    )


def saving_curves(saving: Saving) -> Curves:
    """The simulated saving in percent, over the size at which to compact. The vertical axis holds zero."""
    first, last = min(saving.by_size), max(saving.by_size)
    xs = [round(44 + 336 * (size - first) / (last - first or 1), 1) for size in saving.by_size]
    series = {
        "simulated saving": [each.percent for each in saving.by_size.values()],
        "cautious": [each.cautious_percent for each in saving.by_size.values()],
    }
    low, high = min(0, *map(min, series.values())), max(0, *map(max, series.values()))
    tick = _round_up((high - low) / (3 if low else 4))
    bottom = tick * math.floor(low / tick)
    labels: list[tuple[float, str]] = []
    for x, size in zip(xs, saving.by_size, strict=True):
        if not labels or x - labels[-1][0] >= _LABEL_WIDTH:
            labels.append((x, f"{size / 1000:g}k"))
    return Curves(
        lines=[
            (name, [(x, _height(25 * (y - bottom) / tick)) for x, y in zip(xs, ys, strict=True)])
            for name, ys in series.items()
        ],
        across=labels,
        up=[(_height(25 * number), f"{bottom + number * tick:g}%") for number in range(5)],
    )


def _round_up(value: float) -> float:
    """The next round number, for an axis."""
    power = 10.0 ** math.floor(math.log10(max(value, 0.1)))
    return next(power * each for each in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10) if power * each >= value)


def _height(percent: float) -> float:
    return round(196 - 1.86 * percent, 1)
