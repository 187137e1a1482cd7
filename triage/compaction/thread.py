"""A session's main thread, reduced to the numbers that the simulation needs. It holds no text from the log."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from functools import cache
from typing import Literal

from msgspec import Struct

from replay_corpus import Step, Usage
from replay_corpus.costs import DEFAULT_BYTES_PER_TOKEN, Call, Prices, Rates

# Some agents do not log why they compacted. Users seldom wait until the prompt is this large to do it by hand.
_AUTOMATIC_FROM = 150_000
# A resumed session's first prompt also holds its earlier conversation. Real openings are smaller than this.
_LARGEST_OPENING = 80_000
# Every price tier starts at a multiple of this, so prompts that round up to the same multiple have the same prices.
_TIER_STEP = 8_000


class PricedStep(Struct, frozen=True, array_like=True):
    usage: Usage
    dollars: float
    model: str = ""
    day: date | None = None
    compaction: Literal["", "auto", "manual"] = ""
    """How the history was compacted just before this step, if it was."""
    summary_tokens: int = 0
    """The size of that summary, or 0 if the log does not have it."""
    reads_again: bool = False
    """It read a file that an earlier step had read."""


def priced_steps(calls: Sequence[Call]) -> list[PricedStep]:
    """The calls that have a logged usage and a price."""
    steps: list[PricedStep] = []
    read: set[str] = set()
    compacted: Step | None = None
    for call in calls:
        step, paths = call.step, {path for each in call.step.calls for path in each.reads}
        compacted = step if step.compacted else compacted
        if call.rates and not call.estimated and call.usage.prompt:
            summary = compacted.compaction.summary_size if compacted and compacted.compaction else 0
            steps.append(
                PricedStep(
                    call.usage,
                    call.dollars,
                    step.model,
                    step.time.date() if step.time else None,
                    _trigger(compacted, steps[-1]) if compacted and steps else "",
                    round(summary / DEFAULT_BYTES_PER_TOKEN),
                    not read.isdisjoint(paths),
                )
            )
            compacted = None
        read |= paths
    return steps


def opening_tokens(steps: Sequence[PricedStep]) -> int:
    """The size of the instructions and tools that start every prompt, and that a compaction keeps."""
    return min(_LARGEST_OPENING, *(step.usage.prompt for step in steps))


class StepRates:
    """What a step would pay for each token if its prompt had another size. Some models charge more for long ones."""

    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._listed = cache(self._look_up)

    def at(self, step: PricedStep, prompt: float) -> Rates:
        logged = self._listed(step.model, step.day, -(-step.usage.prompt // _TIER_STEP)).of(step.usage)
        rates = self._listed(step.model, step.day, -(-int(prompt) // _TIER_STEP))
        return rates.times(step.dollars / logged if logged else 0)  # the log may give a cost of its own

    def _look_up(self, model: str, day: date | None, tier: int) -> Rates:
        when = datetime.combine(day, time(12), UTC) if day else None
        return self._prices.rates(model, when, tier * _TIER_STEP) or self._prices.relative


def _trigger(step: Step, before: PricedStep) -> Literal["auto", "manual"]:
    if step.compaction and step.compaction.trigger != "unknown":
        return step.compaction.trigger
    return "auto" if before.usage.prompt >= _AUTOMATIC_FROM else "manual"
