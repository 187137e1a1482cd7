import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_hooks.evaluate.replay.scoring import Control, best_control, control_scores, score, verdict
from agent_hooks.plugin import Bar, Case


def cases(*, fixes=0, breaks=0, both=0, neither=0, group=None):
    results = (
        [(False, True)] * fixes
        + [(True, False)] * breaks
        + [(True, True)] * both
        + [(False, False)] * neither
    )
    return [Case(label="", baseline=b, hook=h, group=group or str(n)) for n, (b, h) in enumerate(results)]


def test_counts_and_percentages():
    result = score(cases(fixes=12, breaks=2, both=16, neither=10))
    assert (result.cases, result.fixes, result.breaks) == (40, 12, 2)
    assert (result.baseline, result.score, result.gain) == (45.0, 70.0, 25.0)


@pytest.mark.parametrize(
    ("counts", "bar", "expected"),
    [
        ({"fixes": 29}, Bar(), "insufficient"),
        ({"fixes": 30}, Bar(), "pass"),
        ({"fixes": 6, "neither": 34}, Bar(), "pass"),
        ({"fixes": 6, "neither": 35}, Bar(), "fail"),
        ({"fixes": 3000, "neither": 17001}, Bar(), "fail"),  # 14.999 points, which rounds to 15
        ({"fixes": 30, "breaks": 10}, Bar(), "pass"),
        ({"fixes": 30, "breaks": 11}, Bar(), "fail"),
        ({"both": 50}, Bar(gain=0), "fail"),
        ({"both": 50, "fixes": 1}, Bar(gain=0), "pass"),
        ({}, Bar(), "insufficient"),
    ],
)
def test_verdicts_at_the_edges_of_the_bar(counts, bar, expected):
    assert verdict(score(cases(**counts)), bar) == expected


def test_the_interval_is_resampled_by_session():
    independent = score(cases(fixes=100, neither=100))
    clustered = score(
        [
            case
            for n in range(4)
            for case in cases(**{"fixes" if n % 2 else "neither": 50}, group=f"session {n}")
        ]
    )
    assert independent.gain == clustered.gain == 50
    assert independent.interval == pytest.approx((43, 57), abs=1)
    assert clustered.interval == (0, 100)


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.sampled_from("abcdef")), min_size=1, max_size=40))
def test_a_score_does_not_depend_on_order_and_its_interval_holds_the_gain(rows):
    ordered = [Case(label="", baseline=b, hook=h, group=g) for b, h, g in rows]
    result = score(ordered)
    assert result == score(random.Random(1).sample(ordered, len(ordered)))
    assert result.interval[0] <= result.gain <= result.interval[1]


def test_the_best_control_was_tried_on_every_case_and_may_be_the_baseline():
    tried = [{"churn": True, "size": False, "grep": True}, {"churn": False, "size": False}]
    controls = control_scores([Case(label="", baseline=True, hook=True, controls=each) for each in tried])
    assert controls == {"churn": 50, "size": 0}
    assert best_control(controls, Control("centrality", 40)) == Control("churn", 50)
    assert best_control(controls, Control("centrality", 60)) == Control("centrality", 60)


def test_without_a_baseline_the_best_control_may_be_a_weak_one():
    assert best_control({"Codex": 40, "Claude Code": 50}, None) == Control("Claude Code", 50)
