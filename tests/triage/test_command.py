import json
import subprocess

import pytest
from support import SCRIPTS, command

from agent_hooks.base.dirs import state_dir


def triage(*args, **options):
    return command("agent-hooks", "triage", *args, **options)


def test_it_needs_no_receipt_and_keeps_no_journal():
    assert json.loads(triage("Slow down. Try again in 2s", "--status", 429, "--json").stdout) == {
        "action": "retry",
        "kind": "rate_limit",
        "decided_by": "pattern",
        "rule": "too-fast",
        "confidence": None,
        "retry_after": 2,
        "stop_retries": False,
        "retry_for": None,
    }
    assert not (state_dir() / "triage").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_message_can_come_from_standard_input(encoding):
    done = subprocess.run(
        [SCRIPTS / "agent-hooks", "triage"], input="输入过长\r\n".encode(encoding), capture_output=True
    )
    assert done.stdout.startswith(b"shrink: context_overflow, by the pattern ")


def test_jsonl_answers_a_line_each():
    lines = (
        '{"message": "x", "status": 503, "headers": {"Retry-After": 4}}\n\n{"message": "x", "status": null}\n'
    )
    answers = map(json.loads, triage("--jsonl", stdin=lines).stdout.splitlines())
    assert [(each["action"], each["retry_after"]) for each in answers] == [("retry", 4), ("end", None)]


@pytest.mark.parametrize(
    ("flags", "variable", "calls"),
    [
        ([], "", 0),
        (["--classifier"], "", 1),
        ([], "1", 1),
        (["--no-classifier"], "1", 0),
        (["--classifier"], "0", 1),
    ],
)
def test_the_classifier_is_toggled_by_hand_without_a_receipt(judge, flags, variable, calls):
    done = triage("flurble", "--judge", "jev", *flags, env={"AGENT_HOOKS_CLASSIFIER": variable})
    assert (done.stdout.split(":")[0], len(judge.requests)) == ("shrink" if calls else "end", calls)


@pytest.mark.parametrize(
    ("args", "stdin", "told"),
    [
        ([], "", "give the error's text"),
        (["--jsonl"], '{"message": "x"}\nnope\n', "line 2 of the input is not JSON"),
        (["--jsonl"], "[]", '"message" is text'),
        (["--jsonl"], '{"message": "x", "status": true}', '"status" must be'),
        (["--jsonl", "--json"], "", "--jsonl reads standard input"),
        (["x", "--classifier", "--judge", "jev"], "", "needs a key in TYPESAFE_API_KEY"),
        (["x", "--classifier", "--judge", "recorded:none.json"], "", "cannot read none.json"),
    ],
)
def test_bad_input_is_one_clear_line(args, stdin, told):
    (line,) = triage(*args, stdin=stdin, status=2).stderr.splitlines()
    assert told in line


@pytest.mark.parametrize("args", [[], ["--jsonl"]])
def test_input_that_never_ends_is_refused(args):
    with open("/dev/zero", "rb") as endless:
        done = subprocess.run(
            [SCRIPTS / "agent-hooks", "triage", *args], stdin=endless, capture_output=True, timeout=60
        )
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"over the limit of 16,000,000 characters" in done.stderr


def test_jsonl_reads_statuses_as_tables_export_them():
    rows = [{"message": "x", "status": status} for status in (503.0, "503", float("nan"), "")]
    lines = "\n".join(map(json.dumps, [*rows, {"message": None, "status": 503}]))
    answers = map(json.loads, triage("--jsonl", stdin=lines).stdout.splitlines())
    assert [each["action"] for each in answers] == ["retry", "retry", "end", "end", "retry"]
