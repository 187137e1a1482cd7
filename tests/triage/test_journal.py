import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

import agent_hooks
from agent_hooks.base.dirs import state_dir
from agent_hooks.plugin import Decision, Failure
from triage import journal

SAMPLE = (Path(__file__).parent / "samples" / "journal-1.jsonl").read_bytes()
RETRY = Decision(action="retry")


@pytest.fixture
def file(home):
    (state_dir() / "triage").mkdir(parents=True)
    return state_dir() / "triage" / "journal.jsonl"


def test_failures_decisions_and_outcomes_are_kept_masked_and_private(triage_on, file):
    key = "sk-" + "a1B2" * 10
    failure = Failure(message=f"Overloaded for {key}", status=529, headers={"set-cookie": "id=private"})
    decision = agent_hooks.load().on_model_error(failure)
    agent_hooks.load().record_outcome(failure, decision, True)
    assert [(each.failure.message, each.action, each.succeeded) for each in journal.entries(state_dir())] == [
        ("Overloaded for <secret>", "retry", None),
        ("Overloaded for <secret>", "retry", True),
    ]
    assert "private" not in file.read_text()
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0


def test_it_is_bounded_and_keeps_the_newest(file, monkeypatch):
    monkeypatch.setattr(journal, "FILE_BYTES", 20_000)
    for number in range(30):
        journal.write(state_dir(), Failure(message=f"{number} " + "word " * 5000), RETRY)
    assert sum(each.stat().st_size for each in file.parent.iterdir()) < 2 * (20_000 + 9000)
    numbers = [int(entry.failure.message.split()[0]) for entry in journal.entries(state_dir())]
    assert numbers == list(range(24, 30))


def test_the_first_format_still_opens(file):
    file.write_bytes(SAMPLE)
    failure = Failure(
        message="Overloaded", status=529, headers={"retry-after": "1"}, types=("OverloadedError",)
    )
    assert journal.entries(state_dir())[1] == (
        datetime(2026, 1, 1, 1, 1, 5, tzinfo=UTC),
        failure,
        "retry",
        True,
    )


def test_a_newer_format_is_refused(file):
    file.write_bytes(b'{"format": 2}\n')
    with pytest.raises(agent_hooks.InputError, match="newer release"):
        journal.entries(state_dir())


def test_a_damaged_line_spoils_no_other(file):
    file.write_bytes(b"[1]\n\xff\n" + SAMPLE.replace(b"529", b'"x"', 1)[:-30])
    journal.write(state_dir(), Failure(message="next"), RETRY)
    assert [entry and entry.failure.message for entry in journal.entries(state_dir())] == [None] * 4 + [
        "next"
    ]


def test_a_journal_that_cannot_be_written_costs_no_decision(triage_on, file):
    file.mkdir()
    assert agent_hooks.load().on_model_error("Overloaded").action == "retry"
