"""With the default settings nothing tries to connect anywhere, and `models pull` says nothing about the user."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import typer
from support import claude_folder, command, write_claude_log

from agent_hooks.cli.app import agent_hooks_app
from evidence.index.embedding_model import REVISION

ISOLATE = ["unshare", "--net", "--map-root-user"]
QUESTION = "Where is the total of an invoice computed from its lines?"


def count_packets(steps, folder):
    if not shutil.which("unshare") or subprocess.run([*ISOLATE, "true"], capture_output=True).returncode:
        pytest.skip("needs network namespaces")
    counter = [sys.executable, Path(__file__).with_name("count_packets.py"), json.dumps(steps)]
    done = subprocess.run([*ISOLATE, *counter], cwd=folder, capture_output=True, text=True, timeout=600)
    assert not done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def step(*args, **options):
    return {"argv": ["agent-hooks", *map(str, args)], **options}


def test_an_attempt_to_connect_is_counted(tmp_path):
    connect = "import socket; socket.socket().connect_ex(('127.0.0.1', 9))"
    [result] = count_packets([{"argv": [sys.executable, "-c", connect]}], tmp_path)
    assert result["packets"] > 0


@pytest.mark.model
def test_no_command_or_idle_server_tries_to_connect(repo, home, tmp_path):
    repo.commit({"invoice.py": "def invoice_total(lines):\n    return sum(lines)\n"})
    write_claude_log(claude_folder(repo) / "one.jsonl", repo, prompt=QUESTION, edits=["invoice.py"])
    (agent := tmp_path / "bin/claude").parent.mkdir()
    agent.write_text("#!/bin/sh\n")
    agent.chmod(0o755)
    os.environ["PATH"] = f"{agent.parent}{os.pathsep}{os.environ['PATH']}"
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "a",
        "cwd": str(repo.path),
        "prompt": QUESTION,
    }
    call = {"name": "lecter", "arguments": {"question": QUESTION}}
    requests = [{"id": 1, "method": "tools/list"}, {"id": 2, "method": "tools/call", "params": call}]
    steps = [
        step("setup", "--dry-run"),
        step("models", "pull", "--from", os.environ["TEST_MODEL_DIR"]),
        {"argv": ["replay-eval", "--html", str(tmp_path / "report.html")]},
        *(step("enable", hook, "--force") for hook in ("genome", "evidence", "triage")),
        step("install", "claude-code"),
        step("hook", "claude-code", stdin=json.dumps(event)),
        step("mcp", stdin="\n".join(map(json.dumps, requests)), until="invoice_total"),
        step("gateway", "--upstream", "http://127.0.0.1:9", until="http://"),
        step(
            "run", "claude-code", env={"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}
        ),  # it tests only TLS first
        step("ask", QUESTION, "--trace", tmp_path / "trace.json"),
        step("trace", "verify", tmp_path / "trace.json"),
        step("triage", "The model is overloaded"),
        *map(step, ("map", "files", "sessions", "status", "impact", "doctor")),
        step("disable", "genome"),
        step("uninstall", "claude-code"),
        step("cache", "clear"),
    ]
    assert {each["argv"][1] for each in steps} >= typer.main.get_command(agent_hooks_app()).commands.keys()
    results = count_packets(steps, repo.path)
    assert len(results) == len(steps)
    assert [each for each in results if each["packets"]] == []
    assert [each for each in results if each["status"] and each["argv"][1] != "doctor"] == []
    assert os.listdir(home / ".cache") in ([], ["agent-hooks"]), (
        "a library keeps no queue of events for later"
    )


def test_pull_asks_for_the_pinned_revision_with_no_token_and_no_agent_s_name(home):
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, str(self.headers).lower()))
            self.send_error(404)

        do_GET = do_HEAD

    (saved := home / ".cache/huggingface/token").parent.mkdir(parents=True)
    saved.write_text("hf_dummy_saved")
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        variables = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_TOKEN": "hf_dummy",
            "CLAUDECODE": "1",
        }
        done = command("agent-hooks", "models", "pull", env=variables, status=2)
        hub.shutdown()
    assert "cannot download" in done.stderr.splitlines()[-1]
    assert requests
    for path, headers in requests:
        assert f"/resolve/{REVISION}/" in path
        assert not any(word in headers for word in ("authorization", "hf_dummy", "agent/", "claude"))
