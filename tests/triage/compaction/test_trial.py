"""The verdict of `triage-compaction`, from logs as Claude Code writes them."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from support import claude_folder, command

from agent_hooks.evaluate.replay.saving import sum_saving
from agent_hooks.simulation import CAVEAT, SessionCost, Simulation


def test_long_sessions_pass_and_every_view_says_that_it_is_a_simulation(record, score, tmp_path):
    record(20, 172_000)
    record(10, 340_000)
    result = score()
    saving = result["saving"]
    assert (result["verdict"], saving["cheaper"], saving["dearer"]) == ("pass", 10, 0)
    assert 5 < saving["interval"][0] < saving["cautious_percent"] < saving["percent"] < 40

    curve = {int(size): each["cautious_percent"] for size, each in saving["by_size"].items()}
    enough = 0.9 * max(curve.values())
    assert min(curve) == 160_000 < saving["tokens"]
    assert curve[saving["tokens"]] >= enough > max(curve[size] for size in curve if size > saving["tokens"])

    page = tmp_path / "report.html"
    screen = command("replay-eval", "--hook", "triage-compaction", "--html", page).stdout
    for text in (screen, page.read_text(), command("agent-hooks", "status").stdout):
        assert CAVEAT in " ".join(text.split())
    assert "Simulated saving by size" in page.read_text()


@pytest.mark.parametrize(
    ("count", "largest", "verdict"), [(30, 150_000, "fail"), (29, 340_000, "insufficient")]
)
def test_short_or_few_sessions_do_not_pass(record, score, count, largest, verdict):
    record(count, largest)
    assert score()["verdict"] == verdict
    command("agent-hooks", "enable", "triage-compaction", status=1)


def test_the_baseline_is_todays_size_and_not_the_logs(record, score, home):
    record(30, 600_000)
    by_default = score()["saving"]["dollars"]
    settings = home / ".claude/settings.json"
    settings.write_text(json.dumps({"autoCompactWindow": 1_000_000}))
    assert score()["saving"]["dollars"] > 1.5 * by_default > 0
    settings.write_text(json.dumps({"autoCompactWindow": 150_000}))
    result = score()
    assert (result["verdict"], result["saving"]["dollars"]) == ("fail", 0)


def test_a_session_is_not_scored_at_a_size_that_it_chose(record, score):
    record(29, 60_000)
    record(1, 340_000)
    saving = score()["saving"]
    assert saving["by_size"][str(saving["tokens"])]["percent"] > 5
    assert saving["percent"] == 0


def test_the_users_own_size_is_scored_even_under_the_lowest_that_is_chosen(record, score, set_size):
    record(30, 150_000)
    set_size(100_000)
    saving = score()["saving"]
    assert (saving["tokens"], saving["compactions"]) == (100_000, 30)


def test_sessions_with_the_hook_on_keep_it_on_and_impact_shows_them(record, score):
    record(30, 340_000)
    size = score()["saving"]["tokens"]
    command("agent-hooks", "enable", "triage-compaction")
    record(60, 340_000, compact_at=size, start=datetime.now(UTC) + timedelta(seconds=1))
    result = score()
    assert (result["verdict"], result["saving"]["cheaper"]) == ("pass", 90)
    assert "your own 60 compactions" in result["saving"]["assumptions"]

    impact = json.loads(command("agent-hooks", "impact", "--json").stdout)["hooks"]["triage-compaction"]
    before, since = impact["compaction"]["before"], impact["compaction"]["since"]
    assert [(each["sessions"], each["compactions"]) for each in (before, since)] == [(30, 0), (60, 120)]
    assert since["dollars_a_step"] < before["dollars_a_step"]
    assert "does not show what the hook caused" in " ".join(command("agent-hooks", "impact").stdout.split())


def test_a_large_window_is_remembered_once_the_hook_keeps_prompts_from_showing_it(repo, record, score):
    record(30, 340_000, model="claude-opus-4-6")
    before = score()["saving"]
    command("agent-hooks", "enable", "triage-compaction")
    shutil.rmtree(claude_folder(repo))
    now = datetime.now(UTC) + timedelta(seconds=1)
    record(30, 340_000, model="claude-opus-4-6", compact_at=before["tokens"], start=now)
    assert [score()["verdict"] for _ in range(2)] == ["pass", "pass"]


@pytest.mark.parametrize(
    ("savings", "verdict"),
    [
        ([5] * 30, "pass"),
        ([4.99] * 30, "fail"),
        ([20] * 24 + [-1] * 8, "pass"),
        ([20] * 23 + [-1] * 8, "fail"),
        ([0] * 28 + [90] * 2, "fail"),
    ],
)
def test_each_rule_of_the_bar(savings, verdict):
    sessions = [SessionCost(host="h", dollars=100, saving=50, cautious_saving=each) for each in savings]
    assert sum_saving(Simulation(tokens=1, sessions=sessions, by_size={}, assumptions="")).verdict == verdict
