"""The statistics, on made-up sessions whose true effect is known."""

import numpy as np
import pytest

from agent_hooks.evaluate.impact.comparison import (
    MIN_SESSIONS,
    Distribution,
    Sample,
    compare,
    forecast,
    sample_of,
)


def sessions(rng, count, factor=1.0, holdout=50, size=8):
    """Each session has a size of its own, and up to four turns."""
    rows = []
    for _ in range(count):
        off = rng.random() < holdout / 100
        mean = size * rng.lognormal(0, 0.6) * (1 if off else factor)
        rows.append((off, holdout, rng.poisson(mean, rng.integers(1, 5)).tolist()))
    return rows


def test_looking_after_every_few_sessions_seldom_finds_what_is_not_there():
    rng, wrong = np.random.default_rng(1), 0
    for _ in range(100):
        sample = sample_of(sessions(rng, 200))
        looks = (Sample(*(column[:size] for column in sample)) for size in range(20, 201, 6))
        wrong += any(compare(look, 0.05).verdict != "unclear" for look in looks)
    assert wrong <= 5


@pytest.mark.parametrize(("factor", "verdict"), [(0.7, "better"), (1.4, "worse")])
def test_a_planted_change_is_found_and_its_size_is_in_the_interval(factor, verdict):
    result = compare(sample_of(sessions(np.random.default_rng(2), 600, factor)), 0.03)
    assert result.verdict == verdict
    assert result.interval[0] < 100 * (factor - 1) < result.interval[1]


def test_the_turns_of_one_session_count_as_one_piece_of_evidence():
    rows = sessions(np.random.default_rng(3), 60)
    repeated = [(off, holdout, values * 50) for off, holdout, values in rows]
    assert compare(sample_of(repeated), 0.03) == compare(sample_of(rows), 0.03)


def test_a_change_of_holdout_is_not_taken_for_an_effect():
    rng = np.random.default_rng(4)
    rows = sessions(rng, 400, holdout=80, size=20) + sessions(rng, 400, holdout=20, size=4)
    assert compare(sample_of(rows), 0.03).verdict == "unclear"
    assert compare(sample_of([(off, 50, values) for off, _, values in rows]), 0.03).verdict == "better"


def test_a_few_sessions_or_equal_ones_give_no_verdict():
    few = [(off, 50, [30 if off else 1]) for off in (True, False)] * (MIN_SESSIONS - 1)
    assert compare(sample_of(few), 0.03).interval is None
    for value in (0, 7):
        equal = [(True, 50, [value])] * 13 + [(False, 50, [value] * 3)] * 17
        assert compare(sample_of(equal), 0.03).verdict == "unclear"


def test_the_forecast_is_about_what_it_takes():
    rng = np.random.default_rng(5)
    change, more = forecast(sample_of(sessions(rng, 80)), 0.03, Distribution(9, 9))
    found = [compare(sample_of(sessions(rng, 80 + more, 0.7)), 0.03).verdict == "better" for _ in range(30)]
    assert change == 30
    assert 0.6 <= np.mean(found) < 1
