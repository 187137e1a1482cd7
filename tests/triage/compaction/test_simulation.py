"""The simulation's arithmetic, at prices that can be checked by hand."""

import math

import pytest

from replay_corpus import Usage
from replay_corpus.costs import Prices
from triage.compaction.overhead import Overhead, measure_overhead, real_compactions
from triage.compaction.simulation import as_thread, simulate
from triage.compaction.thread import PricedStep, StepRates

# In millionths of a dollar, a token costs 1.25 to write to the cache, 0.1 to read from it and 5 as output.
PRICES = Prices({"input": 1})
OVERHEAD = Overhead(summary=2_000, kept=5_000, reads=5_000, steps=1)


def steps(*prompts, expired=(), compactions=None):
    found = []
    for number, prompt in enumerate(prompts):
        compaction = (compactions or {}).get(number, "")
        cached = prompts[number - 1] if number and number not in expired and not compaction else 0
        usage = Usage(cache_write=prompt - cached, cache_read=cached, output=100)
        found.append(PricedStep(usage, PRICES.rates("m").of(usage), "m", compaction=compaction))
    return found


def cost(logged, size, **options):
    return simulate(as_thread(logged, **options), size, OVERHEAD, StepRates(PRICES))


def test_a_size_that_is_never_reached_gives_the_logged_cost():
    logged = steps(20_000, 90_000, 150_000, 160_000, expired=[2])
    assert cost(logged, 200_000) == (pytest.approx(sum(step.dollars for step in logged)), 0, 160_000)


def test_a_compaction_is_charged_its_summary_a_new_cache_and_the_reads_and_steps_after_it():
    first = 20_000 * 1.25 + 500
    summary = 20_000 * 0.1 + 190_000 * 1.25 + 2_000 * 5
    extra_step = 29_900 * 0.1 + 100 * 1.25 + 500
    second = 30_000 * 1.25 + 500
    third = 30_000 * 0.1 + 10_000 * 1.25 + 500
    dollars, compactions, _ = cost(steps(20_000, 210_000, 220_000), 200_000)
    assert (dollars * 1e6, compactions) == (pytest.approx(first + summary + extra_step + second + third), 1)


def test_it_saves_in_a_session_that_goes_on_and_loses_in_one_that_ends():
    ends, goes_on = steps(20_000, 190_000, 201_000), steps(20_000, 190_000, *range(201_000, 240_000, 1_000))
    assert cost(ends, 200_000).dollars > cost(ends, math.inf).dollars
    assert cost(goes_on, 200_000).dollars < 0.6 * cost(goes_on, math.inf).dollars


def test_an_expired_cache_is_written_again_at_the_simulated_size():
    prompts = (20_000, 210_000, 220_000)
    extra = cost(steps(*prompts, expired=[2]), 200_000).dollars - cost(steps(*prompts), 200_000).dollars
    assert extra * 1e6 == pytest.approx(30_000 * (1.25 - 0.1))


@pytest.mark.parametrize(("trigger", "largest"), [("auto", 255_100), ("manual", 160_000)])
def test_only_the_logs_automatic_compactions_are_undone(trigger, largest):
    logged = steps(20_000, 160_000, 30_000, 130_000, compactions={2: trigger})
    assert cost(logged, math.inf, undo=OVERHEAD).largest_prompt == largest


def test_a_size_that_the_opening_nearly_fills_does_not_compact_at_every_step():
    assert cost(steps(*range(70_000, 95_000, 1_000)), 60_000).compactions == 0


def test_the_overhead_is_what_followed_a_real_compaction_beyond_what_came_before():
    before, after = range(20_000, 60_000, 2_000), range(28_000, 88_000, 3_000)
    logged = steps(*before, *after, compactions={20: "auto"})
    assert measure_overhead(list(real_compactions(logged)))[1:] == (8_000, 19_000, 0)
    assert not list(real_compactions(logged[:-1]))
