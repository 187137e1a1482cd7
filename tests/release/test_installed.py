"""A new user's path through a copy installed outside the checkout, from a project that shadows our packages."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support import SCRIPTS, claude_folder, command, write_claude_log

pytestmark = pytest.mark.release

CHECKOUT = Path(__file__).parents[2]
PACKAGES = ("agent_hooks", "replay_corpus", "genome", "triage", "evidence")
HOSTS = ("claude-code", "codex", "pi", "opencode", "gemini-cli", "copilot-cli", "cursor")
UPLOADS = (
    'def retry_failed_upload(upload):\n    """Send a failed upload again."""\n    return upload.send({})\n'
)


@pytest.fixture
def project(repo, monkeypatch):
    """Everything imports the cores, and the sessions edit the uploads."""
    files = {f"{name}/__init__.py": "raise SystemExit('the project was imported')\n" for name in PACKAGES[2:]}
    files |= {f"core{n}.py": f"class Core{n}: ...\n" for n in range(12)}
    files |= {f"part{n}.py": f"from core{n % 12} import Core{n % 12}\n" for n in range(40)}
    repo.commit(files)
    uploads = [f"uploads{n}.py" for n in range(3)]
    for number in range(12):
        repo.commit(dict.fromkeys(uploads, UPLOADS.format(number)), "Retry uploads")
        calls = [("Task", {"prompt": "Review"}, "Two tests fail.\nVERDICT: FAIL")]
        prompt = "Failed uploads should be retried, and today they are dropped"
        write_claude_log(
            claude_folder(repo) / f"{number}.jsonl", repo, prompt=prompt, edits=uploads, calls=calls
        )
    monkeypatch.chdir(repo.path)
    return repo


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (CHECKOUT / page).read_text(), re.S | re.M)


def run(*args, typed=""):
    done = subprocess.run(args, input=typed, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_installed_copy_has_every_file_of_the_packages():
    site = Path(
        run(SCRIPTS / "python", "-I", "-c", "import genome; print(genome.__path__[0])").strip()
    ).parent
    assert not site.is_relative_to(CHECKOUT)
    tracked = run("git", "-C", CHECKOUT, "ls-files", *PACKAGES).splitlines()
    assert "genome/py.typed" in tracked
    assert [name for name in tracked if not (site / name).is_file()] == []
    assert list(site.glob("agent_hook_suite-*.dist-info/licenses/LICENSE"))


def test_the_readmes_examples(project):
    examples = [block for block in blocks("README.md", "sh") if "venv" not in block]
    output = "".join(run("bash", "-ec", block, typed="y\n") for block in examples)
    for expected in (
        "genome  PASS",
        "Connect claude-code",
        "genome: on",
        "off in 50%",
        "uploads0.py",
        "def retry_failed_upload",
        "shrink",
    ):
        assert expected in output
    [loop] = blocks("README.md", "python")
    *context, tools, action = run(SCRIPTS / "python", "-P", "-c", loop).splitlines()
    assert "uploads0.py" in "".join(context)
    assert (tools, action) == ("['repo_map']", "retry")


def test_the_readmes_first_command_scores_the_example_sessions():
    if subprocess.run(["git", "-C", CHECKOUT, "cat-file", "-e", "aed3910"], capture_output=True).returncode:
        pytest.skip("this clone lacks the commit that the sessions ran on")
    arguments = blocks("README.md", "sh")[0].rpartition("replay-eval")[2].split()
    report = json.loads(command("replay-eval", *arguments, "--json", cwd=CHECKOUT).stdout)
    assert (report["corpus"]["sessions"], report["bill"]["dollars"]) == (20, 0)
    assert {report["hooks"][name]["verdict"] for name in ("genome", "evidence")} <= {"pass", "fail"}
    assert {report["hooks"][name]["source"] for name in ("genome", "evidence")} == {"sessions"}
    assert sum(file.stat().st_size for file in (CHECKOUT / "examples/sessions").iterdir()) < 500_000


def test_the_example_plugin_and_the_experiments(project):
    named = [word for name in ("verdict", "pool", "grep-rerank") for word in ("--experiment", name)]
    hooks = json.loads(command("replay-eval", *named, "--json").stdout)["hooks"]
    assert list(hooks) == ["verdict", "pool", "grep-rerank"]
    assert (hooks["verdict"]["cases"], hooks["verdict"]["fixes"]) == (12, 12)


def test_every_host_installs_gets_the_map_and_uninstalls(project, home):
    command("agent-hooks", "enable", "genome")
    for host in HOSTS:
        command("agent-hooks", "install", host)
    assert json.loads(command("agent-hooks", "status", "--json").stdout)["hosts"] == list(HOSTS)
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "1",
        "cwd": str(project.path),
        "prompt": "uploads",
    }
    assert "uploads0.py" in command("agent-hooks", "hook", "claude-code", stdin=json.dumps(event)).stdout
    for host in HOSTS:
        command("agent-hooks", "uninstall", host)
    assert json.loads(command("agent-hooks", "status", "--json").stdout)["hosts"] == []


def test_the_mcp_server_answers_a_tool_call(project):
    command("agent-hooks", "enable", "genome", "--force")
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "repo_map", "arguments": {}}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([SCRIPTS / "agent-hooks", "mcp"], text=True, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        reply = next(line for line in server.stdout if json.loads(line).get("id") == 2)
    assert "uploads0.py" in reply


def test_run_starts_an_agent_behind_the_gateway(project, tmp_path):
    agent = tmp_path / "bin/claude"
    agent.parent.mkdir()
    agent.write_text('#!/bin/sh\necho "$ANTHROPIC_BASE_URL $*"\nexit 7\n')
    agent.chmod(0o755)
    command("agent-hooks", "enable", "triage")
    env = {"PATH": f"{agent.parent}:/usr/bin:/bin", "ANTHROPIC_BASE_URL": "http://localhost:9"}
    assert "http://127.0.0.1:" in command("agent-hooks", "run", "claude-code", env=env, status=7).stdout


def test_sessions_traces_and_caches(project):
    assert len(command("agent-hooks", "sessions", "--json").stdout.splitlines()) == 12
    asked = command("agent-hooks", "ask", "Where are uploads retried?", "--trace", "trace.json", "--json")
    assert json.loads(asked.stdout)["citations"][0]["symbol"] == "retry_failed_upload"
    for verb in ("show", "replay", "verify"):
        command("agent-hooks", "trace", verb, "trace.json")
    assert (
        "action" in command("agent-hooks", "triage", "A new kind of trouble", "--classifier", "--json").stdout
    )
    assert "Freed" in command("agent-hooks", "cache", "clear").stdout
