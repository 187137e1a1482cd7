"""What a compaction costs an agent besides the summary's call, measured on the real compactions in logs."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

from triage.compaction.thread import PricedStep, opening_tokens

WINDOW = 20
"""The steps after a compaction are compared with as many before it."""
ENOUGH_COMPACTIONS = 20
"""The prompt's growth varies so much that a mean of fewer says little."""


class Overhead(NamedTuple):
    summary: float
    """The tokens that the model writes as its summary."""
    kept: float
    """The tokens that follow the opening in the first prompt afterwards, the summary included."""
    reads: float
    """The tokens by which the prompt then grows more than it did before, mostly from reading files again."""
    steps: float
    """The extra steps that read a file again."""

    def doubled(self) -> "Overhead":
        """For the cautious figure."""
        return self._replace(reads=2 * self.reads, steps=2 * self.steps)


PUBLIC = Overhead(summary=4900, kept=9400, reads=10_000, steps=1.1)
"""From all 144 compactions in the public sessions: see benchmarks/compaction.py."""


class RealCompaction(NamedTuple):
    opening: int
    before: Sequence[PricedStep]
    after: Sequence[PricedStep]


def real_compactions(steps: Sequence[PricedStep]) -> Iterator[RealCompaction]:
    """Those that have a full window of steps on each side, with no other compaction in it."""
    for index in range(WINDOW, len(steps) - WINDOW + 1):
        if steps[index].compaction:
            before, after = steps[index - WINDOW : index], steps[index : index + WINDOW]
            if not any(step.compaction for step in (*before, *after[1:])):
                yield RealCompaction(opening_tokens(steps), before, after)


def measure_overhead(compactions: Sequence[RealCompaction]) -> Overhead:
    """Reads and steps are means, since the rare large ones are paid for too."""
    summaries = [each.after[0].summary_tokens for each in compactions if each.after[0].summary_tokens]
    return Overhead(
        summary=median(summaries or [PUBLIC.summary]),
        kept=median(each.after[0].usage.prompt - each.opening for each in compactions),
        reads=max(0, fmean(_growth(each.after) - _growth(each.before) for each in compactions)),
        steps=max(0, fmean(_rereads(each.after) - _rereads(each.before) for each in compactions)),
    )


def _growth(steps: Sequence[PricedStep]) -> int:
    return steps[-1].usage.prompt - steps[0].usage.prompt


def _rereads(steps: Iterable[PricedStep]) -> int:
    return sum(step.reads_again for step in steps)
