"""`doctor` finds each silent fault, and names its fix."""

import os
import shutil
import subprocess

import pytest
from support import SCRIPTS, command

from agent_hooks.base.faults import fault_file, log_fault


@pytest.fixture
def problems(repo, tmp_path):
    """With only git and the suite on PATH, so that no real agent is asked anything."""
    (bin := tmp_path / "bin").mkdir()
    (bin / "git").symlink_to(shutil.which("git"))
    (bin / "agent-hooks").symlink_to(SCRIPTS / "agent-hooks")
    os.environ["PATH"] = str(bin)

    def problems(count):
        lines = command("agent-hooks", "doctor", cwd=repo.path, status=min(count, 1)).stdout.splitlines()
        found = [line for line in lines if line.startswith("problem")]
        assert len(found) == count, lines
        return "\n".join(found)

    return problems


def test_a_sound_setup_has_no_problem(problems, switch):
    problems(0)
    switch("toy-context")
    command("agent-hooks", "install", "claude-code")
    problems(0)


def test_a_host_that_needs_the_gateway_is_pointed_out(problems, switch):
    switch("toy-decide")
    for host in ("claude-code", "pi"):
        command("agent-hooks", "install", host)
    found = command("agent-hooks", "doctor").stdout
    assert "not in claude-code as usually started. Start it with `agent-hooks run claude-code`" in found
    assert "where toy-decide acts: in pi" in found
    assert "run pi" not in found


def test_in_the_home_folder_the_user_s_files_are_not_taken_for_a_repository_s(problems, home):
    for host in ("claude-code", "gemini-cli"):
        command("agent-hooks", "install", host)
    assert command("agent-hooks", "doctor", cwd=home).stdout.count("installed for you\n") == 2


def test_hooks_and_config(problems, switch):
    switch("toy-tools", more="[toy-context]\nenabled = true\n")
    os.environ["AGENT_HOOKS_TOY_CONTXT_SIZE"] = "1"
    found = problems(3)
    assert "it has not been scored yet. Run `replay-eval --hook toy-context`" in found
    assert "toy-tools: no model: pull one" in found
    assert "AGENT_HOOKS_TOY_CONTEXT_SIZE" in found
    switch(more="[toy-context\n")
    assert "not valid TOML" in problems(1)


def test_a_missing_program(problems, repo, tmp_path):
    subprocess.run(["agent-hooks", "install", "pi"], check=True)
    command("agent-hooks", "install", "opencode", "--shared", cwd=repo.path)
    problems(0)
    (tmp_path / "bin/agent-hooks").unlink()
    found = problems(3)
    assert "which is missing or not executable: run `agent-hooks install pi` again" in found
    assert "not on PATH" in found


def test_an_agent_s_files_that_stop_the_suite(problems, home, repo):
    for host in ("claude-code", "gemini-cli"):
        command("agent-hooks", "install", host)
    (home / ".claude.json").write_text("{}")
    repo.write({".claude/settings.json": '{"disableAllHooks": true}'})
    with (home / ".gemini/settings.json").open("a") as file:
        file.write("}")
    found = problems(3)
    assert ".claude.json are missing" in found
    assert "disableAllHooks" in found
    assert "Extra data" in found


def test_codex_s_trust_is_asked_for_and_never_written(problems, home):
    assert "/hooks" in command("agent-hooks", "install", "codex").stdout
    config = (home / ".codex/config.toml").read_text()
    assert "type /hooks" in problems(1)
    assert (home / ".codex/config.toml").read_text() == config


def test_a_state_folder_that_cannot_be_written(problems, home):
    (home / ".local").write_text("")
    assert "writable folder" in problems(1)


def test_a_fault_is_a_problem_for_a_day(problems):
    log_fault("genome", "disk \x1b[2J full")
    assert "in genome: disk \\x1b[2J full" in problems(1)
    fault_file().write_text(
        '{"format": 1, "time": "2020-01-01T00:00:00Z", "where": "genome", "cause": "old"}\n'
    )
    problems(0)
