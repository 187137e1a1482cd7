"""`agent-hooks run`, with a script in the agent's place."""

import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
import trustme
from support import command, install_plugin

from agent_hooks.base.dirs import state_dir

from .conftest import TOY, running_gateway
from .upstream import Upstream

AGENT = """
import http.client, json, os, signal, sys

def post():
    if os.environ["ANTHROPIC_BASE_URL"].startswith("https:"):
        return "direct"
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
    assert [*(tmp_path / "tmp").iterdir(), *state_dir().glob("runs/*")] == []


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
    facts, warnings = run("claude-code", AGENT_HOOKS_TOY_DECIDE_ENABLED="0")
    assert facts["env"]["ANTHROPIC_BASE_URL"] == upstream.url
    assert "they pass as they are" in warnings
    assert "`replay-eval --hook toy-decide`" in warnings
    _, warnings = run("claude-code", "--classifier")
    [warning, _] = warnings.splitlines()
    assert warning.startswith("warning: triage-classifier is off")
    assert "`replay-eval --hook triage-classifier`" in warning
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


def test_a_star_in_no_proxy_is_kept(upstream):
    env = run("claude-code", HTTPS_PROXY=upstream.url, no_proxy="*")[0]["env"]
    assert (env["no_proxy"], env["NO_PROXY"]) == ("*", "*")


def start_with_settings():
    """A waiting agent whose settings had to be copied, and the id of its gateway."""
    settings = json.dumps({"env": {"ANTHROPIC_BASE_URL": os.environ["ANTHROPIC_BASE_URL"], "KEY": "secret"}})
    args = ["agent-hooks", "run", "claude-code", "--", "wait", "--settings", settings]
    agent = subprocess.Popen(args, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    copy = Path(json.loads(agent.stdout.readline())["args"][-1])
    assert "secret" in copy.read_text()
    return agent, int(Path(f"/proc/{agent.pid}/task/{agent.pid}/children").read_text()), copy


@pytest.mark.skipif(sys.platform != "linux", reason="finds the gateway in /proc")
@pytest.mark.parametrize("fatal", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_no_copy_of_the_settings_outlives_a_signal_to_both_processes_or_else_the_next_run(upstream, fatal):
    agent, gateway, copy = start_with_settings()
    with agent:
        if fatal == signal.SIGKILL:
            run("claude-code")
            assert copy.exists()  # its own run is not over
        os.kill(gateway, fatal)
        agent.send_signal(fatal)
        agent.communicate(timeout=30)
    if fatal == signal.SIGKILL:
        run("pi")
    assert not copy.parent.exists()


@pytest.fixture
def private_ca(upstream, tmp_path):
    """An upstream on TLS, whose authority is in `ca.pem`. It asks for `client.pem` if `tls` is told to."""
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("dev@example.com").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "client.pem"
    )
    with Upstream(tls) as server:
        server.tls = tls
        os.environ["ANTHROPIC_BASE_URL"] = server.url
        yield server


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"])
def test_a_private_authority_is_trusted_as_the_agent_trusts_it(private_ca, tmp_path, variable):
    assert run("claude-code", **{variable: str(tmp_path / "ca.pem")})[0]["status"] == 200


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("openssl"), reason="uses OpenSSL's store")
def test_so_is_one_in_the_system_s_store(private_ca, tmp_path):
    (store := tmp_path / "certs").mkdir()
    shutil.copy(tmp_path / "ca.pem", store)
    subprocess.run(["openssl", "rehash", store], check=True)
    assert run("claude-code", SSL_CERT_DIR=str(store))[0]["status"] == 200


def test_a_gateway_that_cannot_verify_the_upstream_steps_aside(private_ca, tmp_path):
    facts, warnings = run("claude-code")
    assert (facts["status"], "certificate verify failed" in warnings) == ("direct", True)
    with running_gateway(private_ca.url, tmp_path) as url:
        assert httpx.post(url, timeout=30).status_code == 502


def test_a_client_certificate_is_used_only_if_the_user_insists(private_ca, tmp_path):
    private_ca.tls.verify_mode = ssl.CERT_REQUIRED
    os.environ["SSL_CERT_FILE"] = str(tmp_path / "ca.pem")
    facts, warnings = run("claude-code")
    assert (facts["status"], "cannot connect" in warnings) == ("direct", True)
    os.environ["CLAUDE_CODE_CLIENT_CERT"] = str(tmp_path / "client.pem")
    facts, warnings = run("claude-code")
    assert (facts["status"], "--force-gateway" in warnings) == ("direct", True)
    assert run("claude-code", "--force-gateway")[0]["status"] == 200
