"""`doctor` checks that each host really calls the suite. Scripts stand in for the agents' programs."""

import json
import os
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest
from support import SCRIPTS, claude_folder, command, write_claude_log

from agent_hooks.base.repo import find_repo
from agent_hooks.cli.doctor.hosts import check_hosts
from agent_hooks.hosts import find_host
from agent_hooks.hosts.setup import plan_install
from agent_hooks.live.heartbeat import note_call


@pytest.fixture
def programs(tmp_path):
    """The only folder on PATH, so that no real agent is asked anything."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    (folder / "agent-hooks").symlink_to(SCRIPTS / "agent-hooks")
    os.environ["PATH"] = str(folder)
    return folder


@pytest.fixture
def doctor(repo, programs):
    def doctor(has_tools=False):
        return "\n".join(f"{each.level} {each.text}" for each in check_hosts(find_repo(repo.path), has_tools))

    return doctor


def install(name, repo=None):
    return plan_install(find_host(name), repo and find_repo(repo.path)).apply()


def add_program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def add_session(repo, minutes_from_now):
    repo.now = datetime.now(UTC) + timedelta(minutes=minutes_from_now - 1)
    log = write_claude_log(claude_folder(repo) / f"s{minutes_from_now}.jsonl", repo)
    os.utime(log, (time.time() + 60 * minutes_from_now + 5,) * 2)


@pytest.mark.parametrize(
    ("host", "script", "line"),
    [
        ("claude-code", "echo '2.9.1 (Claude Code)'", "ok version 2.9.1 (tested with 2.1.358)"),
        (
            "claude-code",
            "echo '3.0.0 (Claude Code)'",
            "note version 3.0.0 is a major version that is not tested",
        ),
        ("opencode", "echo opencode v2.2.5", "ok version 2.2.5 (tested with 1.19.5 and 2.2.5)"),
        ("copilot-cli", "echo GitHub Copilot CLI 1.0.102.", "ok version 1.0.102 "),
        ("cursor", "echo 2026.10.22-27dcf5f", "tested with no version"),
        ("pi", "echo needs node 22.19; exit 1", "note `pi --version` gave no version"),
    ],
)
def test_each_host_s_version_is_compared_with_those_tested(doctor, programs, host, script, line):
    add_program(programs / install(host).host.executable, script)
    assert line in doctor()


def test_a_host_with_sessions_since_the_install_must_have_called(doctor, repo):
    repo.commit({"a.py": ""})
    add_session(repo, -10)
    install("claude-code")
    assert "ok installed for you" in doctor()
    add_session(repo, 0.5)
    assert "problem it has had sessions since the install" in doctor()
    note_call("claude-code")
    assert "ok installed for you" in doctor()
    add_session(repo, 10)
    assert "note its last session" in doctor()


def test_a_shared_install_answers_only_for_its_repository_s_sessions(doctor, repo, tmp_path):
    repo.commit({"a.py": ""})
    install("claude-code", repo)
    (other := type(repo)(tmp_path / "other")).commit({"b.py": ""})
    add_session(other, 1)
    assert "problem" not in doctor()
    add_session(repo, 1)
    assert "has never called the suite" in doctor()


def test_an_earlier_release_s_entries_are_out_of_date_until_the_next_install(doctor, home):
    install("claude-code")
    group = {"hooks": [{"type": "command", "command": f"{SCRIPTS / 'agent-hooks'} hook claude-code"}]}
    (home / ".claude/settings.json").write_text(
        json.dumps({"hooks": {"UserPromptSubmit": [group], "SessionStart": [group]}})
    )
    assert "settings.json are out of date: run `agent-hooks install claude-code` again" in doctor()
    assert "problem" not in doctor()
    install("claude-code")
    assert "ok installed for you" in doctor()


def test_the_earlier_plugin_is_a_problem_only_in_opencode_2(doctor, programs):
    shim = install("opencode").paths[0]
    shim.write_text(shim.read_text().replace("export default", "export const AgentHooks ="))
    add_program(programs / "opencode", "echo 1.19.5")
    assert "problem" not in doctor()
    add_program(programs / "opencode", "echo opencode v2.2.5")
    assert "problem opencode 2.2.5 refuses" in doctor()


@pytest.mark.parametrize(
    ("host", "file", "allowing", "flag"),
    [
        (
            "claude-code",
            ".claude/settings.json",
            {"permissions": {"allow": ["mcp__agent-hooks"]}},
            "--allowedTools",
        ),
        (
            "gemini-cli",
            ".gemini/settings.json",
            {"mcpServers": {"agent-hooks": {"trust": True}}},
            "--allowed-mcp",
        ),
    ],
)
def test_install_and_doctor_say_how_to_allow_the_tools_until_that_is_done(
    doctor, repo, host, file, allowing, flag
):
    assert flag in command("agent-hooks", "install", host).stdout
    assert flag not in doctor(has_tools=False)
    assert flag in doctor(has_tools=True)
    repo.write({file: json.dumps(allowing)})
    assert flag not in doctor(has_tools=True)


def test_codex_s_hooks_in_the_file_that_the_user_does_not_use_are_only_out_of_date(doctor, home):
    install("codex")
    with (home / ".codex/config.toml").open("a") as config:
        config.write('[[hooks.Stop]]\nhooks = [{ type = "command", command = "say hi" }]\n')
    assert "hooks.json are out of date" in doctor()
    assert "missing" not in doctor()
