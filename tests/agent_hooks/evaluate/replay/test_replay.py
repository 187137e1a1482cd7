import os
import re

import pytest
from support import GitRepo, command

pytestmark = pytest.mark.usefixtures("toy_plugin")


def scored(home):
    """The process that scored each session, since this was last asked."""
    log = home / "scored"
    processes = log.read_text().split() if log.exists() else []
    log.unlink(missing_ok=True)
    return processes


def add_commits(repo, count):
    for number in range(count):
        repo.commit({"src/a.py": f"x = {number + 2}\n", "src/b.py": f"y = {number}\n"})


def test_the_report_has_the_contracts_fields(record, replay):
    record(7)
    report = replay("--hook", "toy")
    assert report["format"] == 1
    corpus, hook = report["corpus"], report["hooks"]["toy"]
    assert [corpus[key] for key in ("source", "sessions", "tool_calls", "skipped")] == ["sessions", 7, 35, {}]
    keys = ("cases", "baseline", "score", "interval", "fixes", "breaks", "verdict")
    assert [hook[key] for key in keys] == [35, 20, 80, [60, 60], 28, 7, "pass"]
    assert hook["skipped"] == {"prompts that are no files": 7}


def test_the_scorecard_says_what_was_compared_and_what_to_do_next(record):
    record(7)[0].with_name("notes.jsonl").write_text("not a log\n")
    short = command("replay-eval", "--hook", "toy").stdout
    assert short.startswith("Your 7 sessions took 42 model calls.")
    assert "$" not in short
    for expected in (
        "toy  PASS  off",
        "Right for 80% of 35 cases, against 20% for documents.",
        "estimated",
        "`agent-hooks enable toy`",
    ):
        assert expected in short
    text = command("replay-eval", "--hook", "toy", "--details").stdout
    for expected in (
        "Read 7 sessions with 35 tool calls.",
        "documents 20.0%, toy 80.0%",
        "35 cases from 7 sessions",
        "28 fixes and 7 breaks",
        "prompts that are no files: 7",
        "3 fixes for each break",
    ):
        assert expected in text


def test_plans_are_reported_apart_and_never_count(record, replay):
    logs = record(7, prompt="Implement the following plan:\n\n# Plan\nEdit src/a.py")
    hook = replay(*logs, "--hook", "toy")["hooks"]["toy"]
    assert (hook["cases"], hook["verdict"], hook["apart"]["plans"]["cases"]) == (0, "insufficient", 35)


def test_with_too_few_sessions_commits_give_a_preview_and_no_receipt(project, record, replay, status):
    add_commits(project, 16)
    logs = record(2)
    report = replay("--hook", "toy")
    assert (report["corpus"]["source"], report["corpus"]["sessions"]) == ("commits", 16)
    assert (report["hooks"]["toy"]["cases"], report["hooks"]["toy"]["verdict"]) == (32, "pass")
    assert status("toy")["basis"] is None
    assert "Preview" in command("agent-hooks", "enable", "toy", status=1).stdout
    assert replay(*logs, "--hook", "toy")["corpus"]["source"] == "sessions"


def test_a_preview_leaves_out_bots_sweeps_and_merges(project, replay):
    project.commit({f"src/new{number}.py": "" for number in range(16)})
    project.write({"src/a.py": "bumped"})
    project.git("commit", "-qam", "Bump", "--author", "renovate[bot] <bot@example.com>")
    project.commit()
    project.git("checkout", "-qb", "side")
    project.commit({"src/odd\nname \u00e9.py": ""})
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "side")
    add_commits(project, 2)
    assert replay("--commits", 50, "--hook", "toy")["hooks"]["toy"]["cases"] == 5
    assert replay("--commits", 1, "--hook", "toy")["hooks"]["toy"]["cases"] == 2


@pytest.mark.parametrize("git", [True, False])
def test_an_empty_repository_or_a_plain_folder_is_insufficient(tmp_path, replay, git):
    folder = GitRepo(tmp_path / "empty").path if git else tmp_path
    assert replay("--repo", folder, "--hook", "toy")["hooks"]["toy"]["verdict"] == "insufficient"


def test_since_leaves_out_older_sessions(project, record, replay):
    record(6)
    project.now = project.now.replace(month=3)
    record(7, name="later")
    assert replay("--since", "2026-02-01", "--hook", "toy")["corpus"]["sessions"] == 7


def test_check_fails_unless_all_pass(record):
    record(6)
    command("replay-eval", "--hook", "toy", "--check")
    done = command("replay-eval", "--hook", "toy", "--hook", "useless", "--check", status=1)
    assert "useless did not pass" in done.stderr


def test_workers_give_the_same_report_and_never_import_the_users_project(project, record, replay, home):
    record(14)
    project.write({f"{name}.py": "raise SystemExit('imported')" for name in ("signal", "random", "genome")})
    spread = replay("--hook", "toy", "--jobs", 2)
    workers = scored(home)
    command("agent-hooks", "cache", "clear")
    assert replay("--hook", "toy", "--jobs", 1) == spread
    assert len(workers) == len(scored(home)) == 14


def test_a_second_run_scores_only_what_changed(record, replay, home, toy_plugin):
    record(6)
    first = replay("--hook", "toy")
    assert len(scored(home)) == 6
    assert replay("--hook", "toy") == first
    assert scored(home) == []
    record(1, name="new")
    replay("--hook", "toy")
    assert len(scored(home)) == 1
    assert replay("--hook", "toy", env={"AGENT_HOOKS_TOY_FOLDER": "lib"})["hooks"]["toy"]["score"] == 0
    replay("--hook", "toy")
    toy_plugin.write_text(toy_plugin.read_text().replace('"docs"', '"nothing"'))
    assert replay("--hook", "toy")["hooks"]["toy"]["baseline"] == 0


def test_cached_results_hold_no_secret_and_go_with_their_log(record, replay, home, tmp_path):
    def cached():
        return b"".join(path.read_bytes() for path in (home / ".cache").rglob("outcomes/*"))

    secret = "a1B2c3D4" * 6
    (log,) = record(1, prompt=f"Rename the walrus, with sk-ant-api03-{secret}")
    replay(log, "--hook", "toy")
    assert b"walrus" in cached() and secret.encode() not in cached()
    log.unlink()
    replay("--repo", GitRepo(tmp_path / "other").path, "--hook", "toy")
    assert b"walrus" not in cached()


def test_damaged_or_unwritable_caches_change_nothing(record, replay, home):
    record(6)
    first = replay("--hook", "toy")
    for path in (home / ".cache").rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:-9])
    assert replay("--hook", "toy") == first
    (home / "file").touch()
    assert replay("--hook", "toy", env={"XDG_CACHE_HOME": str(home / "file")}) == first


def test_a_trial_that_raises_loses_one_session_and_says_so(record, replay):
    record(6)
    record(1, name="bad", prompt="crash")
    hook = replay("--hook", "toy")["hooks"]["toy"]
    assert hook["cases"] == 30
    assert hook["faults"] == ["session bad-0: KeyError: 'no such thing'"]
    assert not hook["receipt"]
    record(14, name="more")
    assert replay("--hook", "toy")["hooks"]["toy"]["receipt"]


def test_an_experiment_is_scored_only_when_named_and_leaves_no_receipt(record, replay, home):
    record(6)
    hooks = replay("--experiment", "idea")["hooks"]
    assert list(hooks) == ["idea"]
    assert (hooks["idea"]["verdict"], hooks["idea"]["experiment"]) == ("pass", True)
    assert not (home / ".local/state/agent-hooks/receipts").exists()
    assert "idea" not in replay()["hooks"]


def test_all_repos_rules_on_each_repository_and_pools_them(record, replay, status, tmp_path):
    other = GitRepo(tmp_path / "other")
    other.commit({"docs/guide.md": ""})
    record(6)
    record(2, name="other", repo=other, edits=["docs/guide.md"])
    report = replay("--all-repos", "--hook", "toy", "--hook", "wide", cwd=tmp_path)
    assert (report["corpus"]["sessions"], report["hooks"]["toy"]["cases"]) == (8, 32)
    assert report["hooks"]["wide"]["cases"] == 40
    assert [each["hooks"]["toy"]["verdict"] for each in report["repositories"]] == ["insufficient", "pass"]
    assert status("toy")["basis"]["user"] == 30
    assert status("toy", cwd=other.path)["basis"]["user"] == 2


def test_curves_are_saved_as_csv(record, tmp_path):
    record(6)
    command("replay-eval", "--hook", "toy", "--csv", tmp_path / "curve.csv")
    assert (tmp_path / "curve.csv").read_text() == "size,toy\n20,10.0\n50,55.5\n"


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["missing.jsonl"], "missing.jsonl"),
        (["--repo", "nowhere"], "nowhere is not a folder"),
        (["--hook", "tooy"], "the nearest is 'toy'"),
        (["--experiment", "toy"], "there is no experiment 'toy'"),
        (["--since", "June"], "--since needs a date"),
        (["--judge", "gpt"], "must be local, chat, jev or recorded:FILE"),
        (["--html", os.path.join("nowhere", "report.html")], "no such folder"),
        ([".", "--commits", "5"], "cannot be used together"),
        (["--commits", "0"], "--commits"),
        (["--hok", "toy"], "--hok"),
        (["--questions", "q.jsonl", "--hook", "toy"], "cannot score toy"),
        (["--all-repos"], "no git repository"),
    ],
)
def test_bad_usage_is_one_line_and_exit_2(project, args, complaint):
    done = command("replay-eval", *args, status=2)
    assert complaint in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_each_built_in_hook_gets_one_short_paragraph_in_80_columns(record):
    record(7)
    terminal = {"PYTHONPATH": "", "FORCE_COLOR": "1", "COLUMNS": "80"}
    screen = re.sub("\x1b.*?m", "", command("replay-eval", env=terminal).stdout)
    _, *hooks, _ = screen.split("\n\n")
    assert sorted(each.split()[0] for each in hooks) == ["evidence", "genome", "triage", "triage-compaction"]
    assert max(len(each.splitlines()) for each in hooks) <= 8, screen
    assert max(map(len, screen.splitlines())) <= 80, screen


def test_an_optional_hook_is_one_line_and_fails_no_check_until_it_is_asked_for(record, toy_plugin):
    source = toy_plugin.read_text().replace('summary="No use.",', 'summary="No use.", optional=True,')
    toy_plugin.write_text(source)
    record(6)
    done = command("replay-eval", "--check", status=1)
    assert "useless" not in done.stderr and done.stdout.count("useless") == 1
    assert "useless" in command("replay-eval", "--check", "--hook", "useless", status=1).stderr


def test_the_scorecard_says_when_a_shallow_clone_costs_cases(project, tmp_path):
    add_commits(project, 3)
    project.git("clone", "-q", "--depth", "2", project.path.as_uri(), str(tmp_path / "clone"))
    assert "shallow" in command("replay-eval", "--hook", "toy", "--repo", tmp_path / "clone").stdout
    assert "shallow" not in command("replay-eval", "--hook", "toy").stdout


def test_a_partial_clone_is_scored_anew_once_it_has_fetched_more(project, record, replay, home, tmp_path):
    logs, clone = record(2), tmp_path / "clone"
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", "--no-checkout", "--filter=blob:none", project.path.as_uri(), str(clone))

    def sessions_scored():
        replay(*logs, "--repo", clone, "--hook", "toy")
        return len(scored(home))

    assert [sessions_scored(), sessions_scored()] == [2, 0]
    project.git("-C", str(clone), "checkout", "-q", "main")
    assert sessions_scored() == 2
