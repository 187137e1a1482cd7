"""The files that a release's `install` wrote still work, can be brought up to date, and still uninstall."""

import json
import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from support import SCRIPTS, GitRepo, command

from .interface import PROGRAM, record_file

INSTALLS = [
    pytest.param(arguments.split(), files, id=f"{path.parent.name} {arguments}")
    for path in sorted(Path(__file__).parent.glob("*/installs.json"))
    for arguments, files in json.loads(path.read_text()).items()
]
PROMPT_EVENTS = {
    "claude-code": "UserPromptSubmit",
    "codex": "UserPromptSubmit",
    "copilot-cli": "UserPromptSubmit",
    "cursor": "beforeSubmitPrompt",
    "gemini-cli": "BeforeAgent",
}
TEXT_FIELDS = {"pi": "context", "opencode": "context", "cursor": "additional_context"}
MCP_OPENING = [
    {
        "id": 1,
        "method": "initialize",
        "params": {"protocolVersion": "2025-06-18", "clientInfo": {"name": "test"}},
    },
    {"id": 2, "method": "tools/list"},
]


@pytest.fixture
def project(home, monkeypatch):
    repo = GitRepo(home / "project")
    repo.commit({"invoice.py": "def invoice_total():\n    return 0\n"})
    monkeypatch.chdir(repo.path)
    return repo


def restore(home, files):
    for name, file in files.items():
        record = json.dumps(file["record"]).replace('"HOME', f'"{home}')
        for path, text in ((home / name, file["text"]), (record_file(home / name), record)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


def tables(value):
    """Every table in a document."""
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from tables(inner)


def output_of(arguments, *messages):
    lines = "".join(json.dumps(message) + "\n" for message in messages)
    return subprocess.run(
        arguments, input=lines, capture_output=True, text=True, check=True, timeout=120
    ).stdout


@pytest.mark.parametrize(("arguments", "files"), INSTALLS)
def test_the_entries_still_bring_the_map_and_the_tools(arguments, files, project, home):
    restore(home, files)
    os.environ.update(
        AGENT_HOOKS_GENOME_ENABLED="1", AGENT_HOOKS_GENOME_FORCE="1", AGENT_HOOKS_LIMITS_DEADLINE="20"
    )
    host = arguments[0]
    texts = {
        name: file["text"].replace(PROGRAM, str(SCRIPTS / "agent-hooks")) for name, file in files.items()
    }
    parsers = {".json": json.loads, ".toml": tomllib.loads}
    documents = [
        parsers[suffix](text) for name, text in texts.items() if (suffix := Path(name).suffix) in parsers
    ]
    if host in PROMPT_EVENTS:
        [[group]] = [each[PROMPT_EVENTS[host]] for each in tables(documents) if PROMPT_EVENTS[host] in each]
        [handler] = group.get("hooks", [group])
        hook = ["sh", "-c", handler.get("bash") or handler["command"]]
    else:
        hook = [re.search(r'PROGRAM = "(.*)"', "".join(texts.values()))[1], "hook", host]
    event = {
        "hook_event_name": PROMPT_EVENTS.get(host, "SystemPrompt"),
        "session_id": "s",
        "cwd": str(project.path),
        "workspace_roots": [str(project.path)],
    }
    reply = json.loads(output_of(hook, event | {"prompt": "Fix the rounding in the invoice total"}))
    output = reply["hookSpecificOutput"] if host in ("claude-code", "codex", "gemini-cli") else reply
    assert "invoice.py" in output[TEXT_FIELDS.get(host, "additionalContext")]

    [server] = [each["agent-hooks"] for each in tables(documents) if "agent-hooks" in each]
    start = server["command"] if isinstance(server["command"], list) else [server["command"], *server["args"]]
    start = [each.replace("${workspaceFolder}", str(project.path)) for each in start]
    assert '"repo_map"' in output_of(start, *({"jsonrpc": "2.0"} | message for message in MCP_OPENING))


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parent.glob("*/installs.json")), ids=lambda file: file.parent.name
)
def test_uninstall_all_removes_every_install_of_the_user_s(file, home):
    installs = [
        files for arguments, files in json.loads(file.read_text()).items() if "--shared" not in arguments
    ]
    for files in installs:
        restore(home, files)
    command("agent-hooks", "uninstall", "--all")
    assert installs
    assert [name for files in installs for name in files if (home / name).exists()] == []


@pytest.mark.parametrize("upgrade", [False, True], ids=["as released", "installed again"])
@pytest.mark.parametrize(("arguments", "files"), INSTALLS)
def test_uninstall_leaves_nothing(arguments, files, upgrade, project, home):
    restore(home, files)
    if upgrade:
        command("agent-hooks", "install", *arguments)
        assert not any(PROGRAM in (home / name).read_text() for name in files if (home / name).exists())
    command("agent-hooks", "uninstall", *arguments)
    assert [name for name in files if (home / name).exists()] == []
