"""Each line of the rule, inside an agent, with the judge's calls counted at a real socket."""

import os
import subprocess
import sys

import pytest
from judge_server import Reply

import agent_hooks
from agent_hooks.base.faults import read_faults
from agent_hooks.plugin import Decision, Failure
from triage.rule.kinds import KINDS

UNKNOWN = Failure(message="The flurble is askew", status=400)
ON = '[triage-classifier]\nenabled = true\nforce = true\njudge = "jev"\n'


@pytest.fixture(autouse=True)
def _classifier_on(triage_on, configure):
    configure(ON)


def decided(error, **switches):
    return agent_hooks.load(**switches).on_model_error(error)


@pytest.mark.parametrize(("message", "action"), [("Overloaded", "retry"), ("prompt is too long", "shrink")])
def test_patterns_decide_first(judge, message, action):
    decision = decided(message)
    assert (decision.action, decision.decided_by, len(judge.requests)) == (action, "pattern", 0)


def test_an_unknown_error_is_permanent(judge):
    assert (decided(UNKNOWN, classifier=False), len(judge.requests)) == (Decision(action="end"), 0)


@pytest.mark.parametrize("error", [UNKNOWN, "Insufficient balance", "Unsupported parameter: top_k"])
def test_the_classifier_has_the_last_word_on_permanent_errors(judge, error):
    assert decided(error) == Decision(
        action="shrink", kind="context_overflow", decided_by="classifier", rule="jev", confidence=0.9
    )
    (request,) = judge.requests
    (question,) = request.json["questions"].values()
    assert (question["type"], list(question["criteria"])) == ("choice", list(KINDS))


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("Invalid API key", None),
        ("API key not valid", 400),
        ("Your OAuth token has expired", 500),
        ("flurble", 401),
        ("flurble", 403),
        ("Insufficient balance", 401),
        ("This API key is invalid, or has no credits", 400),
    ],
)
def test_it_is_never_asked_about_sign_in_or_key_errors(judge, message, status):
    assert (decided(Failure(message=message, status=status)).action, len(judge.requests)) == ("end", 0)


@pytest.mark.parametrize(
    ("confidence", "setting", "action"),
    [
        (0.69, "", "end"),
        (0.7, "", "shrink"),
        (0.8, "min_confidence = 0.9", "end"),
        (0.6, "min_confidence = 0.5", "shrink"),
    ],
)
def test_an_unsure_answer_is_ignored(judge, configure, confidence, setting, action):
    configure(ON + setting)
    judge.choose = lambda state, question: ("context_overflow", confidence)
    assert (decided(UNKNOWN).action, len(judge.requests)) == (action, 1)


@pytest.mark.parametrize("name", ["local", "jev"])
def test_a_session_with_no_failures_makes_no_call_and_loads_no_model(judge, configure, name):
    configure(ON.replace("jev", name))
    script = (
        "import agent_hooks, sys; h = agent_hooks.load(); h.context('x'); h.call(str); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "httpx", "triage.rule.patterns", "triage.classifier.model"} & set(loaded.split())
    assert not judge.requests


@pytest.mark.parametrize(
    ("config", "variable", "flag", "calls"),
    [
        ("force = true", None, None, 0),  # off by default
        ("force = true", "1", None, 1),
        ("force = true", None, True, 1),
        ("enabled = true", "1", True, 0),  # on still needs its receipt
        ("enabled = true\nforce = true", "0", None, 0),  # off always wins
        ("enabled = true\nforce = true", "0", True, 0),
        ("enabled = true\nforce = true", "1", False, 0),
    ],
)
def test_the_toggles(judge, configure, config, variable, flag, calls):
    configure(f'[triage-classifier]\njudge = "jev"\n{config}')
    if variable:
        os.environ["AGENT_HOOKS_CLASSIFIER"] = variable
    assert (decided(UNKNOWN, classifier=flag).action, len(judge.requests)) == (
        "shrink" if calls else "end",
        calls,
    )


def test_the_classifier_can_prevent_a_stop_and_never_causes_one(judge):
    assert not decided("Insufficient balance").stop_retries
    judge.choose = lambda state, question: ("quota", 0.99)
    assert (decided(UNKNOWN).kind, decided(UNKNOWN).stop_retries) == ("quota", False)
    assert decided("Your credit balance is too low").stop_retries


def test_nothing_acts_while_triage_is_off(judge):
    del os.environ["AGENT_HOOKS_TRIAGE_FORCE"]
    assert [decided(UNKNOWN), decided("Overloaded")] == [Decision(action="end")] * 2
    assert not judge.requests


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        (Reply(200, delay=600), 1),
        (Reply(503, "", {"retry-after-ms": "1"}), 3),
        (Reply(200, "<html>"), 1),
        (Reply(200, {"answers": {"kind": {"type": "choice", "choice": "panic", "confidence": 1}}}), 1),
    ],
    ids=["slow", "down", "not JSON", "not a kind"],
)
def test_the_patterns_decision_stands_if_the_judge_fails(judge, reply, calls):
    judge.replies = [reply] * calls
    hooks = agent_hooks.load()
    decisions = {hooks.on_model_error("Insufficient balance") for _ in range(4)}
    assert [(each.action, each.rule) for each in decisions] == [("end", "credit-spent")]
    assert len(judge.requests) == calls
    assert [fault["where"] for fault in read_faults()] == ["triage-classifier"]


def test_a_missing_key_is_logged_and_the_patterns_decision_stands(judge):
    del os.environ["TYPESAFE_API_KEY"]
    assert (decided("Insufficient balance").kind, len(judge.requests)) == ("quota", 0)
    assert "TYPESAFE_API_KEY" in read_faults()[-1]["cause"]


def test_the_same_error_is_judged_once_even_by_another_process(judge):
    message = '{"message": "The flurble is askew", "request_id": "%s", "at": "2026-01-0%dT10:00:00Z"}'
    assert decided(message % ("abc1", 1)).action == "shrink"
    script = "import agent_hooks, sys; print(agent_hooks.load().on_model_error(sys.argv[1]).action)"
    again = subprocess.run(
        [sys.executable, "-c", script, message % ("xyz2", 2)], capture_output=True, text=True
    )
    assert (again.stdout, len(judge.requests)) == ("shrink\n", 1)
    decided("Another flurble")
    assert len(judge.requests) == 2


def test_the_judge_gets_a_short_masked_text(judge):
    key = "sk-" + "a1B2" * 10
    assert decided(f"flurble {key} " + "长 " * 500_000).decided_by == "classifier"
    assert key.encode() not in judge.requests[0].raw
    assert len(judge.requests[0].raw) < 10_000
