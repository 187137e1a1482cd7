"""The real map, Lecter and triage, inside each real agent. A session is slow, so each checks several things."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import install_plugin

from agent_hooks.base.faults import read_faults
from agent_hooks.hosts import codex

from .drivers import DRIVERS, subagent_call
from .mock_model import Delegate, Fail, Say, Use

pytestmark = pytest.mark.agents
every_agent = pytest.mark.parametrize("agent", DRIVERS, indirect=True)

MAP = "not a full list"
TASK = "Fix the invoice total"
BRIEF = "Find where the label of a parcel is printed"
REFERENCE = "shipping/label.py:1-2"
OPEN = Use("lecter", {"open": [REFERENCE]})
OPENED = "return parcel.address"
CITED = "# whole cents"
ASK = Use("lecter", {"question": "Where is the invoice total computed?"})
OVERFLOW = Fail("Input exceeds the maximum length of 1048576 characters.")
WARMING = "The model is still warming up."
DONE = Say("The turn has ended well.")


def transient(agent):
    """Claude Code sends a call four times before it gives up on a 400, and the others once."""
    return Fail(WARMING, times=4 if agent.host == "claude-code" else 1)


def maps_in(request):
    """How many copies of the map the model was sent. A tool's description may use the same words."""
    return json.dumps(request.body | {"tools": []}).count(MAP)


def enable(agent, *hooks):
    # These tests are not about speed, and the cores are busy.
    os.environ["AGENT_HOOKS_LIMITS_DEADLINE"] = "20"
    for hook in hooks:
        agent.suite("enable", hook, "--force")


def first_in_map(request):
    """The file that the map puts first."""
    return re.search(r"\w+\.py", request.text[request.text.index("Likeliest files") :])[0]


@every_agent
def test_the_map_arrives_lecter_cites_and_failures_are_survived(agent):
    agent.suite("install", agent.host)
    agent.suite("install", agent.host, "--shared")  # both fire, and nothing may come twice
    if agent.host == "copilot-cli":  # it runs Claude Code's shared entries too
        agent.suite("install", "claude-code", "--shared")
    enable(agent, "genome", "evidence", "triage")
    model, shrinks = agent.model, agent.host != "gemini-cli"
    call = subagent_call(agent.name, BRIEF)
    delegate = [Delegate(*call, brief=BRIEF, prompt=TASK)] if call else []

    done = agent.ask(TASK, ASK, transient(agent), OPEN, *delegate, *[OVERFLOW] * shrinks, DONE)
    first = model.turns[0]
    assert first_in_map(first) == "invoice.py"
    assert "label.py" in first.text
    for tool in ("lecter", "repo_map"):
        assert sum(name.endswith(tool) for name in first.tools) == 1
    assert CITED not in first.text
    assert CITED in model.turns[1].text
    opened = model.turns[2 + transient(agent).times]
    assert opened.text.count(OPENED) == model.turns[1].text.count(OPENED) + 1
    assert {maps_in(request) for request in model.turns[:-1]} == {1}
    if delegate:
        assert (maps_in(model.subagent_turns[0]), first_in_map(model.subagent_turns[0])) == (1, "label.py")
    if agent.host == "codex":  # the overflow ends its turn, and it compacts at the next prompt
        assert model.script == [OVERFLOW, DONE]
        done = agent.ask("Go on", OVERFLOW, DONE, resume=True)
    assert DONE.text in done.stdout
    assert bool(model.compactions) == shrinks
    # Copilot CLI has no event after a compaction, so there the map returns with the next prompt.
    assert maps_in(model.turns[-1]) == (agent.host != "copilot-cli")

    agent.ask("Now fix the label of a parcel", DONE, resume=True)
    assert TASK in model.turns[0].text or "The story so far" in model.turns[0].text
    # Gemini CLI saves the subagent's brief as we extended it, and a resumed session has that too.
    assert maps_in(model.turns[0]) == 1 + (agent.host == "gemini-cli")
    assert read_faults() == []
    findings = agent.suite("doctor", status=1).stdout  # Lecter has no embedding model
    assert "call the suite" not in findings
    assert "never called" not in findings


@every_agent
def test_with_hooks_off_the_model_gets_nothing_of_ours_and_a_transient_error_ends_the_turn(agent):
    agent.suite("install", agent.host)
    done = agent.ask(TASK, transient(agent), DONE)
    assert (done.returncode, agent.model.script) == (1, [DONE])
    assert WARMING in done.stdout
    assert "MCP issue" not in done.stdout
    for ours in (MAP, "agent-hooks", "agent_hooks", "repo_map"):
        assert ours not in agent.model.turns[0].text


CRASHER = """
import os
from agent_hooks.plugin import Hook
from agent_hooks.plugin import Trial
from agent_hooks.plugin import hookimpl

@hookimpl
def hooks():
    trial = Trial(case="", baseline="")
    return [Hook(name="crasher", summary="", trial=trial, context=lambda *_: os.abort(), decide=lambda *_: 1 / 0)]
"""


@every_agent
def test_a_crashing_hook_does_not_stop_the_turn_and_an_overflow_then_ends_it(agent, monkeypatch, tmp_path):
    install_plugin(monkeypatch, tmp_path, CRASHER)
    agent.suite("install", agent.host)
    enable(agent, "crasher", "evidence")
    done = agent.ask(TASK, ASK, ASK, OVERFLOW, DONE)
    assert CITED in agent.model.turns[2].text
    assert (done.returncode, agent.model.compactions) == (1, 0)
    assert OVERFLOW.text in done.stdout
    assert {fault["cause"].split(":")[0] for fault in read_faults()} == {
        "a hook crashed its process",
        "ZeroDivisionError",
    }


@every_agent
def test_a_teammate_without_the_suite_sees_no_error_and_doctor_notices_such_a_session(agent):
    agent.suite("install", agent.host, "--shared")
    path = os.environ["PATH"]
    os.environ["PATH"] = os.pathsep.join(
        folder for folder in os.get_exec_path() if not Path(folder, "agent-hooks").exists()
    )
    done = agent.ask(TASK, DONE, wrapped=False)
    assert done.returncode == 0
    assert DONE.text in done.stdout
    for complaint in ("not found", "ENOENT", '"status":"failed"', "MCP issue", "failed to", "Failed to"):
        assert complaint not in done.stdout
    if agent.host == "claude-code":
        assert '{"name":"agent-hooks","status":"connected"' in done.stdout

    # The session could not call the suite, which `doctor` must learn from the agent's own log.
    os.environ["PATH"] = path
    findings = agent.suite("doctor", status=1).stdout
    assert "has never called the suite" in findings
    assert re.search(r"^ok .* version (\S+) \(tested with .*\1", findings, re.M)


@pytest.mark.parametrize("agent", ["claude-code", "codex"], indirect=True)
def test_a_fork_does_not_get_the_map_twice(agent):
    agent.suite("install", agent.host)
    enable(agent, "genome")
    agent.ask(TASK, DONE, wrapped=False)
    if agent.host == "codex":
        agent.ask("Another way", DONE, args=["fork", agent.session], wrapped=False)
    else:
        agent.ask("Another way", DONE, args=["--continue", "--fork-session"], wrapped=False)
    assert TASK in agent.model.turns[0].text
    assert maps_in(agent.model.turns[0]) == 1


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_s_default_model_which_calls_tools_from_code_sees_lecter_at_once(agent, home):
    config = home / ".codex/config.toml"
    config.write_text(config.read_text().replace('model = "gpt-5.5"\n', ""))
    agent.suite("install", agent.host)
    enable(agent, "evidence")
    agent.ask("Hello", wrapped=False)
    assert "path takes globs" in agent.model.requests[0].text


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_s_built_in_provider_goes_through_the_gateway(agent, home):
    (home / ".codex/config.toml").write_text(f'model = "gpt-5.5"\nopenai_base_url = "{agent.model.url}/v1"\n')
    os.environ["CODEX_API_KEY"] = "dummy"
    enable(agent, "triage")
    assert (
        DONE.text in agent.ask("Hello", transient(agent), DONE, args=["-c", "analytics.enabled=false"]).stdout
    )


@pytest.mark.parametrize("agent", ["gemini-cli"], indirect=True)
def test_gemini_cli_with_only_a_key_goes_through_the_gateway(agent, home):
    (home / ".gemini/settings.json").write_text('{"privacy": {"usageStatisticsEnabled": false}}')
    del os.environ["GEMINI_CLI_NO_RELAUNCH"]
    enable(agent, "triage")
    assert DONE.text in agent.ask("Hello", transient(agent), DONE).stdout


@pytest.mark.parametrize("agent", ["gemini-cli"], indirect=True)
def test_gemini_cli_gets_the_map_again_at_the_prompt_after_it_compacts(agent):
    agent.suite("install", agent.host)
    enable(agent, "genome")
    agent.ask(TASK, Use("repo_map"), DONE, wrapped=False)
    read = {"file_path": "shipping/label.py"}
    agent.ask(
        "Second", Use("read_file", read), Use("read_file", read, 900_000), DONE, resume=True, wrapped=False
    )
    assert agent.model.compactions
    assert maps_in(agent.model.turns[-1]) == 0
    agent.ask("Third", DONE, resume=True, wrapped=False)
    assert maps_in(agent.model.turns[0]) == 1


@pytest.mark.parametrize("agent", ["opencode"], indirect=True)
def test_opencode_s_built_in_provider_is_covered_though_the_config_does_not_name_it(agent, home):
    (home / ".config/opencode/opencode.json").unlink()
    os.environ.update(ANTHROPIC_API_KEY="dummy", ANTHROPIC_BASE_URL=f"{agent.model.url}/v1")
    agent.suite("install", agent.host)
    enable(agent, "triage")
    done = agent.ask("Hello", transient(agent), OVERFLOW, DONE, args=["-m", "anthropic/claude-sonnet-4-5"])
    assert DONE.text in done.stdout


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_doctor_knows_whether_codex_trusts_the_hooks(agent, home):
    agent.suite("install", "codex")
    assert "type /hooks" in agent.suite("doctor", status=1).stdout
    with (home / ".codex/config.toml").open("a") as config:  # as the user's review would
        for hook in codex._listed_hooks(agent.project):
            config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
    agent.suite("doctor")
    enable(agent, "genome")
    agent.driver.args.remove("--dangerously-bypass-hook-trust")
    agent.ask(TASK, DONE, wrapped=False)
    assert maps_in(agent.model.turns[0]) == 1

    hooks = home / ".codex/hooks.json"
    hooks.write_text(hooks.read_text().replace('"timeout": 30', '"timeout": 31'))
    assert "type /hooks" in agent.suite("doctor", status=1).stdout


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_runs_our_hooks_from_config_toml_beside_the_user_s(agent, home):
    with (home / ".codex/config.toml").open("a") as config:
        config.write(
            '[[hooks.SessionStart]]\nhooks = [{ type = "command", command = "echo their-own-text" }]\n'
        )
    agent.suite("install", "codex")
    enable(agent, "genome")
    done = agent.ask(TASK, DONE, wrapped=False)
    assert "their-own-text" in agent.model.turns[0].text
    assert maps_in(agent.model.turns[0]) == 1
    assert "single representation" not in done.stdout


@pytest.mark.parametrize("agent", ["gemini-cli"], indirect=True)
def test_a_running_gemini_cli_gets_the_map_again_if_its_first_call_failed(agent):
    agent.suite("install", agent.host)
    enable(agent, "genome")
    agent.model.play(Fail(WARMING, times=1), DONE, DONE)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    # Its protocol for editors keeps one session running over several prompts.
    with subprocess.Popen(["gemini", "--acp", *agent.driver.args], cwd=agent.project, **pipes) as gemini:

        def call(method, **params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}),
                file=gemini.stdin,
            )
            return next(each for each in map(json.loads, gemini.stdout) if each.get("id") == method)

        try:
            call("initialize", protocolVersion=1)
            session = call("session/new", cwd=str(agent.project), mcpServers=[])["result"]["sessionId"]
            for _ in range(3):
                call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": TASK}])
        finally:
            gemini.terminate()
    assert [maps_in(request) for request in agent.model.turns] == [1, 1, 1]
