"""`agent-hooks run`, with a script in the agent's place."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support import command, install_plugin

from .conftest import TOY
from .upstream import Upstream

AGENT = """
import http.client, json, os, signal, sys

def post():
    client = http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
    client.request("POST", "/v1/messages", b"{}")
    return client.getresponse().status

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
facts = {"args": sys.argv[1:], "env": dict(os.environ), "status": post(), "terminal": os.isatty(0)}
print(json.dumps(facts), flush=True)
if "wait" in sys.argv:
    signal.sigwait([signal.SIGINT])
    print(post(), flush=True)
    signal.pause()
sys.exit(7)
"""


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    install_plugin(monkeypatch, tmp_path, TOY.read_text())
    for name in ("claude", "pi"):
        (tmp_path / name).write_text(f"#!{sys.executable}\n{AGENT}")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "tmp").mkdir()
    with Upstream() as server:
        server.answer(400, "flaky")
        os.environ.update(
            PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
            TMPDIR=str(tmp_path / "tmp"),
            ANTHROPIC_BASE_URL=server.url,
            AGENT_HOOKS_TOY_DECIDE_ENABLED="1",
            AGENT_HOOKS_TOY_DECIDE_FORCE="1",
        )
        yield server


def run(*args, **env):
    done = command("agent-hooks", "run", *args, env=env, status=7)
    return json.loads(done.stdout), done.stderr


def assert_gone(facts, tmp_path):
    with pytest.raises(ConnectionError), socket.socket() as probe:
        probe.connect(("127.0.0.1", urlsplit(facts["env"]["ANTHROPIC_BASE_URL"]).port))
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize("platform", ["", "import os; del os.fork"], ids=["fork", "no fork"])
def test_the_agent_gets_its_arguments_and_a_gateway_that_ends_with_it(upstream, tmp_path, platform):
    Path(os.environ["PYTHONPATH"], "sitecustomize.py").write_text(platform)
    facts, warnings = run(
        "claude-code", "--", "-p", "--help", "a b", HTTPS_PROXY=upstream.url, NO_PROXY="corp"
    )
    assert (facts["args"], facts["status"]) == (["-p", "--help", "a b"], 503)
    [warning] = warnings.splitlines()
    assert "does not fetch your organisation's managed settings and policy, and Remote Control" in warning
    assert facts["env"]["NO_PROXY"] == "corp,127.0.0.1"
    assert_gone(facts, tmp_path)


@pytest.mark.parametrize("fatal", [signal.SIGTERM, signal.SIGKILL])
def test_the_terminal_and_signals_are_the_agent_s_and_ctrl_c_spares_the_gateway(upstream, tmp_path, fatal):
    keyboard, terminal = os.openpty()
    pipes = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        ["agent-hooks", "run", "claude-code", "wait"], start_new_session=True, **pipes
    ) as agent:
        facts = json.loads(agent.stdout.readline())
        os.killpg(agent.pid, signal.SIGINT)
        after_interrupt = agent.stdout.readline()
        agent.send_signal(fatal)
        agent.communicate(timeout=30)
    os.close(keyboard)
    os.close(terminal)
    assert (facts["terminal"], after_interrupt, agent.returncode) == (True, b"503\n", -fatal)
    assert_gone(facts, tmp_path)


def test_the_classifier_switch_reaches_a_shim_and_off_wins(upstream):
    for flag, before, after in [
        ("--classifier", "", "1"),
        ("--no-classifier", "1", "0"),
        ("--classifier", "off", "off"),
    ]:
        facts, _ = run("pi", flag, AGENT_HOOKS_CLASSIFIER=before)
        assert (facts["env"]["AGENT_HOOKS_CLASSIFIER"], facts["env"]["ANTHROPIC_BASE_URL"]) == (
            after,
            upstream.url,
        )


def test_the_agent_still_starts_when_the_suite_cannot_help(upstream):
    facts, warnings = run("claude-code", CLAUDE_CODE_USE_VERTEX="1")
    assert facts["env"]["ANTHROPIC_BASE_URL"] == upstream.url
    assert "no gateway" in warnings
    facts, warnings = run("claude-code", NODE_EXTRA_CA_CERTS=__file__)
    assert facts["env"]["ANTHROPIC_BASE_URL"] == upstream.url
    assert "certificates" in warnings
    facts, warnings = run("claude-code", AGENT_HOOKS_LIMITS_DEADLINE="soon")
    assert facts["status"] == 400
    assert "must be a number" in warnings


def test_the_user_is_told_what_will_not_act_and_the_fix(upstream):
    _, warnings = run("claude-code", AGENT_HOOKS_TOY_DECIDE_ENABLED="0")
    assert "they pass as they are" in warnings
    assert "`agent-hooks enable toy-decide`" in warnings
    _, warnings = run("claude-code", "--classifier")
    assert warnings.splitlines()[:-1] == [
        "warning: triage-classifier is off (enabled, but it has no receipt): run `agent-hooks enable triage-classifier`"
    ]
    assert "`agent-hooks install pi`" in run("pi")[1]
    command("agent-hooks", "install", "pi")
    assert run("pi")[1] == ""


def test_an_organisation_s_member_gets_no_gateway_unless_they_insist(upstream, home):
    (home / ".claude.json").write_text('{"oauthAccount": {"organizationType": "claude_team"}}')
    facts, warnings = run("claude-code")
    assert facts["env"]["ANTHROPIC_BASE_URL"] == upstream.url
    assert "no gateway" in warnings
    assert "Remote Control will not start. Pass --force-gateway" in warnings
    assert run("claude-code", "--force-gateway")[0]["status"] == 503


def test_a_missing_agent_is_one_line():
    done = command("agent-hooks", "run", "codex", env={"PATH": ""}, status=2)
    assert done.stderr == "agent-hooks: codex is not on PATH\n"
