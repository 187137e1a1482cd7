"""What the screen says of a hook's worth, and in which order."""

import pytest
from msgspec import structs

from agent_hooks.evaluate.replay.account import CALLS, Account, Amount
from agent_hooks.evaluate.replay.bill import Bill
from agent_hooks.evaluate.replay.outcomes import Outcome
from agent_hooks.evaluate.replay.report import CorpusReport, Report, Searches, TrialRun, hook_report
from agent_hooks.evaluate.replay.steps import Steps
from agent_hooks.evaluate.replay.token_sizes import TextKind, TokenSizes
from agent_hooks.evaluate.report.hook_summary import conclusion, hook_summaries
from agent_hooks.evaluate.report.scorecard import print_scorecard
from agent_hooks.plugin import Case, Hook, Trial

TRIAL = Trial(case="A file.", baseline="nothing", control_settings={"churn": "rank = 1 under [toy]"})


def scored(saved=100, cost=10, *, in_dollars=True, behind=0, trial=TRIAL):
    """A hook in 1,000 steps that cost $200. It misses `behind` of 60 cases that the control gets right."""
    amount = Amount(times=1, saved=saved, cost={TextKind("model"): cost})
    account = Account(steps=1000, spent=200, in_dollars=in_dollars, estimated=False, parts={CALLS: amount})
    cases = [
        Case(label="", baseline=False, hook=number >= behind, controls={"churn": True}, group=str(number))
        for number in range(60)
    ]
    run = TrialRun(
        Hook(name="toy", summary="", trial=trial), trial, Outcome(cases, accounts=[account]), "sessions"
    )
    return hook_report(None, run, "", 30, TokenSizes({TextKind("model"): (10, 1, 1)}))


def report_of(**hooks):
    corpus = CorpusReport(searches=Searches(), steps=Steps(total=1000, finds=30))
    return Report(repository="", corpus=corpus, bill=Bill(dollars=200), hooks=hooks)


def summaries(**hooks):
    return hook_summaries(report_of(**hooks))


def off(hook, name):
    return structs.replace(hook, on=False, command=f"agent-hooks enable {name}" if hook.passed else "")


@pytest.mark.parametrize(
    ("figures", "benefit"),
    [
        ({}, "Could save up to $20 (10% of the bill), and costs $10 (5.0%)."),
        ({"saved": 0}, "Could save nothing, and costs $10 (5.0% of the bill)."),
        ({"in_dollars": False}, "Could save up to 100 model calls (10%), and costs as much as 50 (5.0%)."),
        (
            {"saved": 5, "cost": 0.1},
            "Could save up to $1.00 (0.5% of the bill), and costs $0.10 (0.1%). Even at best it gains next to nothing.",
        ),
        (
            {"cost": -4},
            "Saves $4.00 (2.0% of the bill) by replacing longer output, and could save up to $20 (10%) more.",
        ),
    ],
)
def test_the_worth_in_plain_words(figures, benefit):
    assert summaries(toy=scored(**figures))[0].benefit == benefit


def test_hooks_are_ordered_by_what_they_could_save_less_what_they_cost():
    no_account = structs.replace(scored(), worth=None)
    shown = summaries(loses=scored(10), none=no_account, small=scored(200, 35), large=scored(100, 1))
    assert [each.name for each in shown] == ["large", "small", "none", "loses"]


@pytest.mark.parametrize(("behind", "verdict"), [(2, "pass"), (8, "fail")])
def test_a_control_fails_a_hook_only_if_it_is_clearly_ahead_and_its_setting_is_named(behind, verdict):
    (summary,) = summaries(toy=scored(behind=behind))
    assert (summary.verdict, "set rank = 1 under [toy]" in summary.reasons) == (verdict, verdict == "fail")


def test_a_hooks_effect_leads_and_a_control_from_other_cases_decides_nothing():
    trial = Trial(
        case="",
        baseline="nothing",
        effect=lambda runtime, tally: "It saves a minute.",
        known_controls=lambda runtime, tally: {"elsewhere": 101},
    )
    (summary,) = summaries(toy=scored(trial=trial))
    assert (summary.verdict, summary.benefit[:18]) == ("pass", "It saves a minute.")
    assert "elsewhere" not in summary.evidence


def test_the_conclusion_names_the_passing_hook_that_is_off_and_could_save_the_most():
    large, small = off(scored(100, 1), "large"), off(scored(50, 1), "small")
    failed, tiny = off(scored(500, 1, behind=8), "failed"), off(scored(5, 0.1), "tiny")
    is_on = structs.replace(large, on=True, command="")
    assert conclusion(report_of(failed=failed, small=small, large=large)) == (
        "large could save the most: up to $19 after its cost. Start with `agent-hooks enable large`."
    )
    assert "`agent-hooks enable small`" in conclusion(report_of(small=small, large=is_on))
    assert "`agent-hooks impact`" in conclusion(report_of(tiny=tiny, large=is_on))
    assert conclusion(report_of(failed=failed, tiny=tiny)).startswith("None of these hooks")
    assert conclusion(report_of(large=large)) == ""


def test_the_screen_never_splits_a_command_or_cuts_a_description(capsys):
    command = f"`agent-hooks enable toy --repo '/{'a long-named folder/' * 8}'`"
    hook = structs.replace(scored(), summary="word " * 40, gate=f"Run {command} to turn it on.")
    print_scorecard(report_of(toy=hook))
    screen = capsys.readouterr().out
    assert command in screen
    assert screen.count("word") == 40
