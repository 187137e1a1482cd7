"""Assertions here are on totals, so that a failure shows no check row to whoever edits the patterns."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta

from support import command

import agent_hooks
from agent_hooks.plugin import Case, Decision, Failure, Runtime, Skip, Tally
from replay_corpus import ModelError, Session, Turn
from triage.corpus import check_rows
from triage.trial.tables import tables
from triage.trial.trials import PATTERNS

BUSY = "The server is busy"


def own(items):
    return [
        (each.label, each.facts["right"]) for each in items if isinstance(each, Case) and not each.bundled
    ]


def session(*errors, started=None):
    return Session(id="s", log="s.jsonl", host="pi", turns=(Turn(started=started, errors=errors),))


def test_triage_meets_its_targets_on_the_check_rows():
    cases = list(PATTERNS.score_other(Runtime.open()))
    _, count, _, right, _, harmful = next(tables(Tally(cases=cases, apart=[], skipped=Counter()))).rows[0]
    expected = len(check_rows())
    assert count == expected
    assert right >= 90
    assert harmful <= 8


def test_enable_runs_the_trial_and_the_hook_then_acts_everywhere(repo):
    assert agent_hooks.load().on_model_error(BUSY).action == "end"
    command("agent-hooks", "enable", "triage", cwd=repo.path)
    assert agent_hooks.load().on_model_error(BUSY).action == "retry"


def test_a_hosted_run_can_be_replayed_from_its_recording(judge, repo, tmp_path):
    def replay(*args):
        done = command("replay-eval", "--hook", "triage-classifier", "--json", *args, cwd=repo.path)
        hook = json.loads(done.stdout)["hooks"]["triage-classifier"]
        return hook["verdict"], hook["score"], hook["breaks"], len(judge.requests)

    hosted = replay("--judge", "jev", "--save-answers", tmp_path / "answers.json")
    assert hosted[0] == "fail"  # this judge calls everything an overflow
    assert hosted[2] > 30
    assert replay("--judge", f"recorded:{tmp_path / 'answers.json'}") == hosted


def test_the_journal_gives_one_case_for_each_wording_that_was_resolved(triage_on):
    hooks = agent_hooks.load()
    for message, succeeded in [(f"{BUSY} (1)", True), (f"{BUSY} (2)", True), ("Timed out", False)]:
        hooks.record_outcome(message, hooks.on_model_error(message), succeeded)
    items = list(PATTERNS.score_other(Runtime.open()))
    cases, skips = own(items), [each for each in items if isinstance(each, Skip)]
    assert cases == [(f"{BUSY} (1)", "retry")]
    assert skips == [
        Skip("repeats of an error already counted"),
        Skip("errors that no retry or shrink resolved"),
    ]


def test_logged_errors_count_where_what_followed_settles_them():
    logged = session(
        ModelError(message=BUSY, followed="retry_worked"),
        ModelError(message=BUSY, followed="retry_worked"),
        ModelError(message="flurble", status=413, followed="shrink_worked"),
        ModelError(message="Invalid API key"),
    )
    assert own(PATTERNS.score_session(Runtime.open(), logged)) == [(BUSY, "retry"), ("flurble", "shrink")]


def test_an_error_in_both_the_log_and_the_journal_counts_once(triage_on):
    now = datetime.now(UTC)
    body = Failure(message=json.dumps({"error": {"message": BUSY}}), status=503)
    agent_hooks.load().record_outcome(body, Decision(action="retry"), True)
    same = ModelError(message=f"API Error: 503 {BUSY}", followed="retry_worked")
    other = ModelError(message="Timed out", followed="retry_worked")
    assert own(PATTERNS.score_session(Runtime.open(), session(same, other, started=now))) == [
        ("Timed out", "retry")
    ]
    assert (
        len(own(PATTERNS.score_session(Runtime.open(), session(same, started=now - timedelta(days=2))))) == 1
    )


def test_the_tables_keep_your_errors_apart_and_count_harm():
    def case(right, baseline, hook, bundled=True):
        facts = {"right": right, "baseline": baseline, "hook": hook}
        return Case(label="", baseline=baseline == right, hook=hook == right, bundled=bundled, facts=facts)

    cases = [
        case("end", "retry", "end"),
        case("end", "retry", "shrink"),
        case("retry", "end", "retry", False),
    ]
    summary, bundled, yours = tables(Tally(cases=cases, apart=[], skipped=Counter()))
    assert summary.rows == [["bundled", 2, 0, 50, 100, 50], ["your own", 1, 0, 100, "-", "-"]]
    assert bundled.rows == [("retry", 0, 0, 0), ("shrink", 0, 0, 0), ("end", 0, 1, 1)]
    assert yours.rows[0] == ("retry", 1, 0, 0)
