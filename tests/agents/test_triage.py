"""Errors that should end the turn, in each real agent on its default model."""

import pytest

from .drivers import DRIVERS
from .mock_model import Fail, Say, Use

pytestmark = pytest.mark.agents

SPENT = "Your account balance is too low. Please top up."
LLAMA_CPP = "request (9120 tokens) exceeds the available context size (8192 tokens), try increasing it"
TOO_LONG = "Input exceeds the maximum length of 1048576 characters."


@pytest.fixture
def triaged(agent, monkeypatch):
    agent.use_default_model()
    if agent.host in ("pi", "opencode"):  # the others get triage from `run` alone
        agent.suite("install", agent.host)
    monkeypatch.setenv("AGENT_HOOKS_TRIAGE_ENABLED", "1")
    monkeypatch.setenv("AGENT_HOOKS_TRIAGE_FORCE", "1")
    return agent


@pytest.mark.parametrize("agent", DRIVERS, indirect=True)
def test_spent_credit_takes_one_request_and_shows_its_message(triaged):
    done = triaged.ask("Hello", Fail(SPENT, times=99, status=429))
    assert (len(triaged.model.turns), done.returncode) == (1, 1)
    assert SPENT in done.stdout


@pytest.mark.parametrize("agent", DRIVERS, indirect=True)
def test_an_overflow_that_no_compaction_cures_shows_its_message(triaged):
    steps = [Use("no_such_tool", {"step": step}) for step in (1, 2)]
    assert TOO_LONG in triaged.ask("Hello", *steps, Fail(TOO_LONG, times=99)).stdout


@pytest.mark.parametrize("agent", ["claude-code"], indirect=True)
@pytest.mark.parametrize("text", [LLAMA_CPP, TOO_LONG])
def test_so_does_one_in_the_first_request(triaged, text):
    assert text in triaged.ask("Hello", Fail(text, times=99)).stdout


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_shows_an_overflow_and_compacts_at_the_next_prompt(triaged):
    assert TOO_LONG in triaged.ask("Hello", Use("no_such_tool"), Fail(TOO_LONG)).stdout
    assert "It fits." in triaged.ask("Go on", Fail(TOO_LONG), Say("It fits."), resume=True).stdout
    assert triaged.model.compactions == 1


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_what_codex_saves_during_a_run_ends_up_in_its_config(triaged, home):
    config = home / ".codex/config.toml"
    config.write_text(config.read_text().replace(str(triaged.project), "/elsewhere"))
    triaged.ask("Hello", args=["--trust"])
    assert str(triaged.project) in config.read_text()
    assert list(config.parent.glob("*.config.toml")) == []
