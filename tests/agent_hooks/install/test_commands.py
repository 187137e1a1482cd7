"""The hook commands that `install` writes, run by the shells that hosts use."""

import shutil
import subprocess

import pytest

from agent_hooks.install.program import Program, hook_program

FOLDER = "Zoë O'Neil\u2019s $HOME [1] `x` & co"
EVENT = '{"a": 1}'
# As Gemini CLI, Codex and Claude Code start PowerShell, and as Cursor does.
DIRECT = "COMMAND; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"
PIPED = f"'{EVENT}' | & {{ $input | COMMAND }}"


@pytest.fixture
def script(tmp_path):
    """Stands for the program, and prints what it was given."""
    path = tmp_path / FOLDER / "agent-hooks"
    path.parent.mkdir()
    path.write_text('#!/bin/sh\necho "$@" "$(cat)"\n')
    path.chmod(0o755)
    return path


def outcome(*command):
    done = subprocess.run(command, input=EVENT, capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout.strip(), done.stderr


def test_sh_starts_the_program_and_is_silent_once_it_is_gone(script):
    command = Program(str(script)).hook_command("codex")
    assert outcome("sh", "-c", command) == (0, f"hook codex {EVENT}", "")
    script.write_text("#!/no/such/python\n")
    assert outcome("sh", "-c", command) == (0, "", "")
    script.unlink()
    assert outcome("sh", "-c", command) == (0, "", "")


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs pwsh")
@pytest.mark.parametrize(("wrapper", "by_name"), [(DIRECT, False), (PIPED, False), ("COMMAND", True)])
def test_powershell_starts_the_program_and_is_silent_once_it_is_gone(script, monkeypatch, wrapper, by_name):
    command = (Program() if by_name else Program(str(script))).powershell_command("cursor")
    shell = [
        shutil.which("pwsh"),
        "-NoProfile",
        "-NonInteractive",
        "-Command",
        wrapper.replace("COMMAND", command),
    ]
    monkeypatch.setenv("PATH", f"{script.parent}:/usr/bin:/bin")
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    assert outcome(*shell) == (0, f"hook cursor {EVENT}", "")
    script.unlink()
    assert outcome(*shell) == (0, "", "")


@pytest.mark.parametrize(
    "path", ["agent-hooks", f"/{FOLDER}/agent-hooks", f"C:/Users/{FOLDER}/agent-hooks.exe"]
)
def test_each_form_of_the_command_is_known_as_ours_and_one_built_around_it_is_not(path):
    for command in (Program(path).sh_command("codex"), Program(path).powershell_command("codex")):
        assert hook_program(command) == path
        assert hook_program(f"audit; {command}") is None
