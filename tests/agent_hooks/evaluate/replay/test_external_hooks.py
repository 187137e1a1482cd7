"""Texts, commands and other people's plugins, scored on real logs with the map's and Lecter's own cases."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest
from support import SCRIPTS, claude_folder, command, install_plugin, write_claude_log

from agent_hooks.base.repo import find_repo
from agent_hooks.evaluate.replay.checkout import Checkout
from agent_hooks.evaluate.replay.external_command import MAX_OUTPUT_BYTES, CommandError, run_command
from agent_hooks.evaluate.replay.mentions import FileNames

FILES = [f"src/part{number:02}.py" for number in range(40)]
WANTED = FILES[-5:]
SOURCE = "def work():\n    return 1\n"
PROSE = "Write small functions, and run the tests before each commit. " * 40

DUMP_PLUGIN = """
from agent_hooks.plugin import *


def names(runtime, prompt):
    print("a stray line")
    return "\\n".join(str(path) for path in runtime.repo.root.rglob("future.py")) + " padding" * 100_000


def cases(runtime, session):
    return [Case(label=path, baseline=False, hook=True) for path in session.edited]


@hookimpl
def hooks():
    trial = Trial(case="An edited file.", baseline="nothing", score_session=cases)
    return [Hook(name="dump", summary="Every name.", context=names, trial=trial)]
"""


@pytest.fixture
def logs(repo, monkeypatch):
    """Six sessions that each search for five files, read them and edit them: 30 finds and 30 edited files."""
    repo.commit(dict.fromkeys(FILES, SOURCE))
    monkeypatch.chdir(repo.path)
    calls = []
    for path in WANTED:
        calls.append(("Grep", {"pattern": "work", "path": str(repo.path / "src")}, f"Found 1 file\n{path}"))
        calls.append(("Read", {"file_path": str(repo.path / path)}, "1\tdef work():\n2\t    return 1"))
    details = {"prompt": "Fix the total; $(touch owned) `touch owned`", "calls": calls, "edits": WANTED}
    written = [write_claude_log(claude_folder(repo) / f"s-{n}.jsonl", repo, **details) for n in range(6)]
    repo.commit({"src/future.py": SOURCE})
    return written


def python(code):
    return shlex.join([sys.executable, "-S", "-c", code])


def test_a_text_that_points_well_passes_on_the_maps_cases_and_leaves_no_receipt(logs, replay, tmp_path, home):
    text = tmp_path / "overview.md"
    text.write_text("\r\n".join(f"- `{path}`" for path in WANTED), encoding="utf-16")
    report = replay("--context-file", text, "--hook", "genome")
    outside, ours = report["hooks"]["outside"], report["hooks"]["genome"]
    assert [report["corpus"]["steps"][key] for key in ("total", "exploring", "finds")] == [96, 60, 30]
    assert (outside["verdict"], outside["score"], outside["worth"]["ceiling"]) == ("pass", 100, 30)
    assert (outside["cases"], outside["controls"].keys()) == (ours["cases"], ours["controls"].keys())
    assert outside["best_control"]["score"] == max(outside["baseline"], *outside["controls"].values())
    assert not list(home.rglob("outside.json"))


def test_a_page_of_prose_and_a_dump_of_file_names_both_fail(logs, replay, tmp_path):
    (tmp_path / "prose.md").write_text(PROSE)
    prose = replay("--context-file", tmp_path / "prose.md")["hooks"]["outside"]
    assert (prose["verdict"], prose["worth"]["ceiling"], prose["worth"]["break_even"]) == ("fail", 0, None)
    dump = replay("--context-command", "git ls-files")["hooks"]["outside"]
    assert (dump["verdict"], dump["score"], dump["baseline"]) == ("fail", 100, 100)


def test_a_plugin_that_wins_its_own_trial_fails_if_it_cannot_pay(logs, replay, status, monkeypatch, tmp_path):
    install_plugin(monkeypatch, tmp_path, DUMP_PLUGIN)
    dump = replay("--hook", "dump")["hooks"]["dump"]
    assert (dump["gain"], dump["worth"]["ceiling"], dump["verdict"]) == (100, 0, "fail")
    # Of the 10,000 characters that Claude Code takes, and not of 800,000.
    assert dump["worth"]["cost"] < 6 * 6
    assert "failed its trial" in status("dump")["reason"]
    assert replay(*logs[:5], "--hook", "dump")["hooks"]["dump"]["verdict"] == "insufficient"


def test_the_scorecard_says_that_a_log_with_no_results_gives_no_account(logs, repo, tmp_path):
    edit = {"type": "tool_use", "name": "StrReplace", "input": {"path": str(repo.path / WANTED[0])}}
    words = {"type": "text", "text": "<timestamp>Monday, Jan 1, 2035, 3:46 PM (UTC)</timestamp>"}
    words["text"] += "<user_query>Fix the total</user_query>"
    records = [
        {"role": role, "message": {"content": [block]}}
        for role, block in [("user", words), ("assistant", edit)]
    ]
    log = tmp_path / "cursor.jsonl"
    log.write_text("\n".join(map(json.dumps, records)))
    text = " ".join(command("replay-eval", log, "--hook", "genome").stdout.split())
    assert "is not known, as their logs hold no tool results." in text


def test_a_command_gets_the_event_in_a_checkout_with_no_future(logs, repo, replay, tmp_path):
    seen = tmp_path / "seen"
    script = f"""
import json, os, subprocess, sys
event = json.load(sys.stdin)
log = subprocess.check_output(["git", "log", "--all", "--oneline"]).count(b"\\n")
facts = [event["prompt"], event["cwd"] == os.getcwd(), sorted(os.listdir()), len(os.listdir("src")), log]
print(json.dumps(facts), file=open({str(seen)!r}, "a"))
os.remove("src/part00.py"), open("litter", "w")
print(json.dumps({{"hookSpecificOutput": {{"additionalContext": "{WANTED[0]}\\n{WANTED[1]}"}}}}))
"""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    outside = replay("--context-command", python(script), env={"TMPDIR": str(scratch)})["hooks"]["outside"]
    assert (outside["score"], outside["worth"]["ceiling"]) == (40, 12)
    expected = ["Fix the total; $(touch owned) `touch owned`", True, [".git", "src"], 40, 1]
    assert list(map(json.loads, seen.read_text().splitlines())) == [expected] * 6
    assert (repo.git("status", "--porcelain"), list(scratch.iterdir())) == ("", [])


def test_a_search_command_gets_lecters_questions(logs, replay):
    search = f'grep -n -A1 -e "$SEARCH_PATTERNS" -e return {" ".join(WANTED)}'
    hooks = replay("--search-command", search, "--hook", "evidence")["hooks"]
    assert hooks["outside"]["cases"] == hooks["evidence"]["cases"] > 0
    assert hooks["outside"]["score"] == 100
    assert hooks["outside"]["worth"]["ceiling"] > 0


def test_the_page_draws_the_steps_and_the_maps_account_by_size(logs, replay, tmp_path):
    assert replay("--hook", "genome")["hooks"]["genome"]["worth"]["sizes"] == {}
    sizes = replay("--hook", "genome", "--html", tmp_path / "page.html")["hooks"]["genome"]["worth"]["sizes"]
    assert sizes["9500"]["ceiling"] == 30 and sizes["9500"]["cost"] > 0
    page = (tmp_path / "page.html").read_text()
    assert 'aria-label="Ceiling and cost by size' in page and "What the model calls were for" in page


def test_the_account_reads_from_the_brief_map_the_files_that_it_lists(repo):
    odd = [
        "README.md",
        "app/(shop)/[id]/page.tsx",
        "docs/README.md",
        "lib/my file.py",
        "lib/größe.py",
        "a/util.py",
    ]
    repo.commit(dict.fromkeys([*odd, "b/util.py", *FILES[:9]], SOURCE))
    brief = json.loads(
        command("agent-hooks", "map", "--brief", "--json", "--prompt", "work", cwd=repo.path).stdout
    )
    listed = {each["path"] for each in brief["files"]}
    assert len(listed) > 12
    assert set(FileNames([*odd, "b/util.py", *FILES]).named_in(brief["text"])) == listed


def test_a_command_that_never_works_stops_the_run_with_its_complaint(logs):
    done = command("replay-eval", "--context-command", "./no-such-script", status=2)
    assert "exited with 127" in done.stderr and done.stderr.count("\n") == 1


def test_ending_the_run_ends_its_command_and_removes_the_checkout(logs, tmp_path):
    scratch, started = tmp_path / "scratch", tmp_path / "pid"
    scratch.mkdir()
    line = f"echo $$ > {started}.new; mv {started}.new {started}; exec sleep 60"
    with subprocess.Popen(
        [SCRIPTS / "replay-eval", "--context-command", line], env=os.environ | {"TMPDIR": str(scratch)}
    ) as run:
        while not started.exists():
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(signal.SIGTERM)
    with pytest.raises(ProcessLookupError):
        os.kill(int(started.read_text()), 0)
    assert list(scratch.iterdir()) == []


def test_a_command_is_held_to_its_time_and_size(tmp_path):
    with pytest.raises(CommandError, match=r"over 0\.1 s"):
        run_command("sleep 60", tmp_path, "unread " * 100_000, {}, 0.1)
    output, is_cut = run_command("yes", tmp_path, "", {}, 60)
    assert (len(output), is_cut) == (MAX_OUTPUT_BYTES, True)
    assert run_command('sleep 60 & printf "$Q\\377"', tmp_path, "", {"Q": "a\0b"}, 60) == ("ab\ufffd", False)


def test_a_checkout_runs_no_filter_and_survives_losing_its_git_folder(repo, home):
    commit = repo.commit({".gitattributes": "* filter=large\n", "a.py": SOURCE})
    (home / ".gitconfig").write_text('[filter "large"]\nsmudge = false\nrequired = true\n')
    (repo.path / "scratch").mkdir()
    (repo.path / "a.py").write_text("unsaved work")
    checkout = Checkout(find_repo(repo.path), repo.path / "scratch")
    checkout.reset_to(commit)
    subprocess.run(["rm", "-rf", checkout.root / ".git", checkout.root / "a.py"], check=True)
    checkout.reset_to(commit)
    assert [(root / "a.py").read_text() for root in (checkout.root, repo.path)] == [SOURCE, "unsaved work"]
