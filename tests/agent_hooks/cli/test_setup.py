"""`setup`, alone and in a team."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
from support import SCRIPTS, command, install_plugin

from agent_hooks.gate.receipts import RULES

pytestmark = pytest.mark.usefixtures("toy_plugin")

DOWNLOADING = """
from pathlib import Path
from agent_hooks.plugin import *

def missing(runtime):
    file = Path.home() / "model"
    return [] if file.exists() else [Download(description="a model", fetch=file.touch)]

@hookimpl
def hooks():
    return [Hook(name="heavy", summary=".", downloads=missing, trial=Trial(case="", baseline=""))]
"""

WITH_A_WARNING = """
from agent_hooks.plugin import *

def cases(runtime, session):
    return [Case(label=path, baseline=False, hook=True) for path in session.edited]

@hookimpl
def hooks():
    trial = Trial(case="", baseline="", score_session=cases)
    return [Hook(name="risky", summary=".", warning="It may cost more.", decide=lambda *_: None, trial=trial)]
"""


@pytest.fixture(autouse=True)
def only_claude_code(home, tmp_path):
    """Whatever agents this machine has on its PATH are hidden."""
    (tools := tmp_path / "bin").mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    os.environ["PATH"] = os.pathsep.join([str(SCRIPTS), str(tools)])
    (home / ".claude").mkdir()


def setup(*args, **options):
    return command("agent-hooks", "setup", *args, **options).stdout


def setup_in_a_terminal(typed):
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())
    done = subprocess.run(
        ["agent-hooks", "setup"], stdin=terminal, capture_output=True, text=True, timeout=200
    )
    os.close(keyboard)
    os.close(terminal)
    return done.stdout


def connected():
    return json.loads(command("agent-hooks", "status", "--json").stdout)["hosts"]


def users_files(home):
    return {
        path: path.read_bytes() for path in home.rglob("*") if path.is_file() and ".cache" not in path.parts
    }


def become_a_colleague(home):
    for folder in (".config", ".local", ".claude/projects"):
        shutil.rmtree(home / folder, ignore_errors=True)


def test_it_enables_what_passed_installs_can_run_again_and_can_be_undone(record, status, home):
    record(6)
    before = users_files(home)
    assert "Enable toy " in setup("--dry-run")
    assert users_files(home).keys() - before.keys() == {home / "scored"}
    assert "--yes" in command("agent-hooks", "setup", status=1).stderr
    assert not status("toy")["enabled"]

    printed = setup(stdin="y\n")
    assert (status("toy")["active"], status("useless")["enabled"]) == (True, False)
    assert "agent-hooks" in (home / ".claude/settings.json").read_text()
    assert not (home / ".codex").exists()

    command("agent-hooks", "disable", "wide")
    again = setup("--yes")
    assert "nothing to change" in again
    assert "you disabled it" in again

    for line in re.findall(r"^  (agent-hooks .*)", printed.partition("To undo")[2], re.M):
        command(*line.split())
    assert not status("toy")["active"]
    assert not (home / ".claude/settings.json").exists()


def test_a_hook_with_a_warning_is_turned_on_only_if_the_user_agrees(record, status, monkeypatch, tmp_path):
    install_plugin(monkeypatch, tmp_path, WITH_A_WARNING)
    record(6)
    assert "`agent-hooks setup --with risky` turns it on.\n  It may cost more." in setup("--yes")
    assert status("risky")["state"] == "ready"
    # Lecter's model, and the hook
    assert "risky passes. It may cost more.\nTurn it on?" in setup_in_a_terminal("n\nn\n")
    assert status("risky")["state"] == "ready"
    assert "About risky: It may cost more." in setup("--yes", "--with", "risky")
    assert status("risky")["state"] == "on"
    assert "risky stays on" in setup("--yes")


def test_a_colleague_gets_the_warning_of_a_hook_that_the_team_enabled(record, home, monkeypatch, tmp_path):
    install_plugin(monkeypatch, tmp_path, WITH_A_WARNING)
    record(6)
    command("agent-hooks", "enable", "risky", "--shared")
    become_a_colleague(home)
    record(6)
    assert "About risky: It may cost more." in setup("--dry-run")


def test_enabling_lecter_says_what_its_trial_cannot_see(project):
    assert "cost more than it could save" in command("agent-hooks", "enable", "evidence", "--force").stdout


def test_only_the_chosen_agents_are_connected(record, home):
    record(6)
    for folder in (".codex", ".gemini"):
        (home / folder).mkdir()
    assert "there is no host 'vim'" in command("agent-hooks", "setup", "--host", "vim", status=2).stderr
    setup("--yes", "--host", "codex", "--host", "pi")
    assert connected() == ["codex", "pi"]
    # Lecter's model, Claude Code, Gemini CLI, and the changes
    assert "Connect codex?" not in setup_in_a_terminal("n\nn\n\ny\n")
    assert connected() == ["codex", "pi", "gemini-cli"]


def test_a_read_only_file_is_found_before_anything_is_written(record, home, user_config):
    record(6)
    (file := home / ".gemini/settings.json").parent.mkdir()
    for path in (file, user_config):
        path.touch(mode=0o444)
    for args, path in ((["--host", "codex", "--host", "gemini-cli"], file), ([], user_config)):
        refusal = command("agent-hooks", "setup", "--yes", *args, status=2).stderr
        assert f"{path} is read-only" in refusal
        assert {each.name for each in users_files(home) if each.suffix != ".jsonl"} == {
            "scored",
            file.name,
            user_config.name,
        }
    user_config.chmod(0o600)
    assert "gemini-cli is left out" in setup("--yes")
    assert connected() == ["claude-code"]


def test_a_write_that_fails_late_puts_everything_back(record, home):
    record(6)
    (home / ".claude/settings.json").write_text('{"mine": 1}')
    (state := home / ".local/state/agent-hooks").mkdir(parents=True)
    (state / "installs").touch()  # so the first agent's file is written, and then its record cannot be
    before = users_files(home)
    assert "Nothing was changed" in command("agent-hooks", "setup", "--yes", status=2).stderr
    assert {path.name for path, _ in users_files(home).items() ^ before.items()} == {"scored", "config.lock"}


def test_the_commands_that_it_suggests_work_from_the_folder_where_it_ran(record, project, home, status):
    record(6)
    printed = setup("--yes", "--repo", project.path, cwd=home)
    assert status("toy")["active"]
    command(*shlex.split(re.search(r"`(agent-hooks disable toy.*?)`", printed)[1]), cwd=home)
    assert not status("toy")["active"]


def test_it_says_in_which_agents_triage_acts(project, home):
    (home / ".pi/agent").mkdir(parents=True)
    for printed in (setup("--dry-run"), setup("--yes"), command("agent-hooks", "status").stdout):
        assert "not in claude-code as usually started. Start it with `agent-hooks run claude-code`" in printed
        assert " in pi, however you start it" in printed
    assert "but not in claude-code as usually started" in printed
    command("agent-hooks", "uninstall", "pi")
    assert "until you run `agent-hooks install pi`" in command("agent-hooks", "status").stdout


def test_a_no_leaves_the_gate_as_it_was(record, project, status):
    record(6)
    project.write({"agent-hooks.toml": "[toy]\nenabled = true\n"})
    assert "Let toy run" in setup(stdin="n\n")
    assert not status("toy")["active"]
    setup("--yes")
    record(30, edits=["docs/guide.md"])
    assert "Stop toy" in setup(stdin="n\n")
    assert status("toy")["active"]


def test_nothing_is_downloaded_unless_the_user_says_so(project, home, monkeypatch, tmp_path):
    install_plugin(monkeypatch, tmp_path, DOWNLOADING)
    assert "--download" in setup("--yes")
    assert not (home / "model").exists()
    setup(stdin="y\ny\n")
    assert not (home / "model").exists()
    setup("--yes", "--download")
    assert (home / "model").exists()


def test_a_terminal_is_asked_about_each_download(project, home, monkeypatch, tmp_path):
    install_plugin(monkeypatch, tmp_path, DOWNLOADING)
    # Lecter's model, the plugin's, and the changes
    assert "Downloaded a model" in setup_in_a_terminal("n\ny\nn\n")
    assert (home / "model").exists()


def test_a_colleague_may_accept_the_shared_result_until_their_own_sessions_decide(
    record, project, status, home
):
    record(6)
    command("agent-hooks", "enable", "toy", "--shared", "--holdout", 20)
    # An earlier release refuses any other key.
    assert (project.path / "agent-hooks.toml").read_text().split() == [
        "format",
        "=",
        "1",
        "[toy]",
        "enabled",
        "=",
        "true",
    ]
    assert str(project.path) not in (project.path / "agent-hooks.team.json").read_text()
    become_a_colleague(home)
    assert (status("toy")["active"], status("toy")["holdout"]) == (False, 20)
    assert "agent-hooks setup" in command("agent-hooks", "doctor", status=1).stdout
    assert "30 of a colleague's cases" in setup(stdin="n\n")
    assert not status("toy")["active"]
    setup("--yes")
    assert "team's result" in status("toy")["reason"]
    assert status("toy")["active"]
    record(30, edits=["docs/guide.md"])
    setup("--yes")
    assert not status("toy")["active"]


def test_a_shared_result_for_other_settings_or_a_damaged_one_opens_nothing(record, project, status, home):
    record(6)
    command("agent-hooks", "enable", "toy", "--shared")
    become_a_colleague(home)
    file = project.path / "agent-hooks.team.json"
    good = json.loads(file.read_text())
    for change in (
        {"chosen": ["toy.size"], "settings": {"toy.size": 9}},
        {"score": "high"},
        {"verdict": "fail"},
    ):
        file.write_text(json.dumps(good | {"results": {"toy": good["results"]["toy"] | change}}))
        assert "setup" not in status("toy")["next"]
    file.write_text("<<<<<<< HEAD")
    assert "is damaged" in command("agent-hooks", "status").stderr


def test_a_corrected_trial_stops_earlier_results_from_counting(record, status, toy_plugin, home):
    logs = record(6)
    command("agent-hooks", "enable", "toy", "--shared")
    toy_plugin.write_text(toy_plugin.read_text().replace("previews=True", "previews=True, revision=2"))
    toy = status("toy")
    assert (toy["active"], toy["receipt"]["verdict"]) == (False, "pass")
    assert "`replay-eval --hook toy`" in toy["next"]
    command("replay-eval", logs[0], "--hook", "toy")
    assert status("toy")["state"] == "too_few"
    command("agent-hooks", "enable", "toy")
    assert status("toy")["active"]
    become_a_colleague(home)
    assert "Accept your team's result" not in setup("--yes")
    assert not status("toy")["active"]


def test_a_shared_force_is_said_to_be_personal(project):
    assert "personal" in command("agent-hooks", "enable", "toy", "--shared", "--force").stdout
    assert "force" not in (project.path / "agent-hooks.toml").read_text()


def test_a_colleague_s_plugin_in_the_shared_file_gives_a_warning_and_the_rest_runs(project, status):
    command("agent-hooks", "enable", "toy", "--force")
    project.write({"agent-hooks.toml": "[their-plugin]\nenabled = true\n[[another]]\nname = 1\n"})
    assert "'their-plugin' is ignored" in command("agent-hooks", "status").stderr
    assert status("toy")["active"]


def test_a_receipt_from_before_costs_were_counted_holds_and_a_failed_one_is_tried_again(record, status, home):
    record(6)
    command("agent-hooks", "enable", "toy")
    [file] = home.glob(".local/state/agent-hooks/receipts/*/toy.json")
    document = json.loads(file.read_text())
    del document["receipts"][0]["rules"]
    file.write_text(json.dumps(document))
    assert status("toy")["active"]
    assert "again" in status("toy")["next"]
    document["receipts"][0] |= {"verdict": "fail", "rules": RULES, "judge": "local (another)"}
    file.write_text(json.dumps(document))
    assert "local (another)" in status("toy")["next"]
    command("agent-hooks", "enable", "toy")
    assert status("toy")["active"]
