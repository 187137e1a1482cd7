"""Cursor's events as its documentation gives them, since it cannot be run here, and Copilot CLI's as it sends them."""

import json
import subprocess

import pytest
from support import command

EDITOR, OLD_EDITOR, CLI = "3.20.17", "2.4.0", "2026.10.22-27dcf5f"


@pytest.fixture
def cursor(repo, home, switch):
    """Runs every command that the user's and the repository's files register for an event, and lists the replies."""
    switch("toy-context")
    for flags in ([], ["--shared"]):
        command("agent-hooks", "install", "cursor", *flags, cwd=repo.path)

    def fire(name, version, **fields):
        event = {
            "hook_event_name": name,
            "conversation_id": "c1",
            "generation_id": "g1",
            "model": "m",
            "cursor_version": version,
            "workspace_roots": [str(repo.path)],
            "transcript_path": None,
        }
        files = [json.loads((folder / ".cursor/hooks.json").read_text()) for folder in (home, repo.path)]
        options = {"input": json.dumps(event | fields), "cwd": home / ".cursor", "text": True}
        outputs = [
            subprocess.check_output(handler["command"], shell=True, **options)
            for file in files
            for handler in file["hooks"][name]
        ]
        return [json.loads(output) for output in outputs if output]

    return fire


def test_cursor_s_editor_gets_the_text_with_a_prompt_once_and_again_after_it_compacts(cursor):
    assert cursor("sessionStart", EDITOR, session_id="c1") == []
    reply = {"additional_context": "context for 'Fix it' in project/", "continue": True}
    assert cursor("beforeSubmitPrompt", EDITOR, prompt="Fix it") == [reply]
    assert cursor("beforeSubmitPrompt", EDITOR, prompt="More") == []
    assert cursor("preCompact", EDITOR, trigger="auto") == []
    assert len(cursor("beforeSubmitPrompt", EDITOR, prompt="More")) == 1


@pytest.mark.parametrize("version", [OLD_EDITOR, CLI])
def test_any_other_cursor_gets_the_text_at_the_start_where_it_stays(cursor, version):
    assert cursor("sessionStart", version, session_id="c1") == [
        {"additional_context": "context for '' in project/"}
    ]
    assert cursor("preCompact", version) == []
    assert cursor("beforeSubmitPrompt", version, prompt="Fix it") == []


@pytest.mark.parametrize(("flags", "fills_in"), [([], True), (["--shared"], True), ([], False)])
def test_cursor_s_server_reads_the_workspace_wherever_it_is_started(repo, home, switch, flags, fills_in):
    switch("toy-tools")
    repo.commit({"a.txt": "in the project"})
    command("agent-hooks", "install", "cursor", *flags, cwd=repo.path)
    file = (repo.path if flags else home) / ".cursor/mcp.json"
    text = file.read_text().replace("${workspaceFolder}", str(repo.path)) if fills_in else file.read_text()
    server = json.loads(text)["mcpServers"]["agent-hooks"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}}
    calls = [("initialize", hello), ("tools/call", {"name": "read", "arguments": {"path": "a.txt"}})]
    lines = "".join(
        json.dumps({"jsonrpc": "2.0", "id": name, "method": name, "params": params}) + "\n"
        for name, params in calls
    )
    output = subprocess.check_output(
        [server["command"], *server["args"]], input=lines, text=True, cwd=home if fills_in else repo.path
    )
    assert "in the project" in output


def test_claude_code_s_entry_answers_nothing_in_the_hosts_that_also_run_it(switch, fire):
    switch("toy-context")
    assert fire("UserPromptSubmit", prompt="Fix it", timestamp="2026-12-26T07:13:38Z") == {}
    assert fire("UserPromptSubmit", prompt="Fix it", conversation_id="one", transcript_path=None) == {}
    assert fire("UserPromptSubmit", prompt="Fix it", transcript_path="log.jsonl")


def test_copilot_cli_gets_a_flat_reply_once_and_again_after_it_compacts(switch, fire):
    switch("toy-context")
    assert fire("UserPromptSubmit", "copilot-cli", prompt="A") == {
        "additionalContext": "context for 'A' in project/"
    }
    assert fire("UserPromptSubmit", "copilot-cli", prompt="B") == {}
    assert fire("PreCompact", "copilot-cli") == {}
    assert fire("UserPromptSubmit", "copilot-cli", prompt="C")
