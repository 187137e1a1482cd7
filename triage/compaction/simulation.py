"""What a thread would have cost if its agent had compacted whenever the prompt passed a given size.

The recorded steps are followed as they are. So the simulation cannot see what a summary forgets, beyond the reads
and steps that followed real ones.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from replay_corpus.costs import Rates
from triage.compaction.overhead import Overhead
from triage.compaction.thread import PricedStep, StepRates, opening_tokens

# Compacting is pointless if the opening and the summary alone nearly reach the size. Agents give up there too.
_LEAST_SHRINK = 1.25


class Move(NamedTuple):
    """A step, and how it changed the prompt."""

    step: PricedStep
    growth: float
    """Negative if the agent dropped old results or the user went back to an earlier message."""
    uncached: float
    """The tokens that were not read from the cache."""
    cache_expired: bool = False
    """The conversation had to be written to the cache again, however long it was."""
    compacted: bool = False
    """A compaction in the log came before it, and stays in the simulation."""


class Thread(NamedTuple):
    moves: Sequence[Move]
    opening: int
    mean_output: float


class Cost(NamedTuple):
    dollars: float
    compactions: int
    """Those that the size caused."""
    largest_prompt: float


def as_thread(steps: Sequence[PricedStep], *, undo: Overhead | None = None) -> Thread:
    """With `undo`, the log's automatic compactions are taken out, with the extra reads that followed them."""
    output = fmean(step.usage.output for step in steps)
    return Thread(list(_moves(steps, undo)), opening_tokens(steps), output)


def simulate(thread: Thread, size: float, overhead: Overhead, rates: StepRates) -> Cost:
    dollars, compactions, prompt, largest = 0.0, 0, 0.0, 0.0
    restart = thread.opening + overhead.kept + overhead.reads
    for move in thread.moves:
        step, logged = move.step, move.step.usage.prompt
        if move.compacted:
            dollars += _call(step, prompt, 0, overhead.summary, rates)
            prompt = logged
        elif move.growth < 0 and prompt + move.growth < logged:
            prompt = min(prompt, logged)  # what was dropped may already be in a simulated summary
        else:
            prompt += move.growth
        uncached = prompt - step.usage.cache_read if move.cache_expired else move.uncached
        largest = max(largest, prompt)
        if prompt > max(size, _LEAST_SHRINK * restart):
            dollars += _call(step, prompt, uncached, overhead.summary, rates)
            dollars += overhead.steps * _call(step, restart, thread.mean_output, thread.mean_output, rates)
            prompt = uncached = restart
            compactions += 1
        dollars += _call(step, prompt, uncached, step.usage.output, rates)
    return Cost(dollars, compactions, largest)


def _moves(steps: Sequence[PricedStep], undo: Overhead | None) -> Iterator[Move]:
    first = steps[0].usage
    yield Move(steps[0], first.prompt, first.prompt - first.cache_read)
    extra_reads = 0.0
    for before, step in pairwise(steps):
        usage = step.usage
        growth, uncached = usage.prompt - before.usage.prompt, usage.prompt - usage.cache_read
        if undo and step.compaction == "auto":
            extra_reads = undo.reads
            yield Move(step, before.usage.output, before.usage.output)
        elif step.compaction:
            yield Move(step, growth, uncached, compacted=True)
        else:
            spared = min(extra_reads, max(0, growth) / 2)
            extra_reads -= spared
            yield Move(step, growth - spared, uncached - spared, usage.cache_read < before.usage.prompt / 2)


def _call(step: PricedStep, prompt: float, uncached: float, output: float, rates: StepRates) -> float:
    """The dollars for a call of these sizes, by the step's model and with its kind of cache."""
    own = rates.at(step, prompt)
    uncached = min(max(uncached, 0), prompt)
    return own.cache_read * (prompt - uncached) + _uncached_rate(step, own) * uncached + own.output * output


def _uncached_rate(step: PricedStep, rates: Rates) -> float:
    usage = step.usage
    tokens = usage.prompt - usage.cache_read
    return (rates.of_prompt(usage) - rates.cache_read * usage.cache_read) / tokens if tokens else rates.input
