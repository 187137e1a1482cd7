"""`triage-compaction` in each real agent that can take a size, started as usual and with no gateway."""

import os

import pytest

from .mock_model import Say, Use

pytestmark = pytest.mark.agents

SIZE = 120_000
UNDER, OVER = SIZE - 8_000, SIZE + 8_000
"""Both are under the size at which any of the agents compacts by default."""
FILE = "shipping/label.py"
READS = {
    "claude-code": ("Bash", {"command": f"cat {FILE}"}),
    "codex": ("exec_command", {"cmd": f"cat {FILE}"}),
    "pi": ("read", {"path": FILE}),
    "opencode": ("read", {"filePath": FILE}),
    "opencode-2": ("read", {"path": FILE}),
    "gemini-cli": ("read_file", {"file_path": FILE}),
}
DONE = "The turn has ended well."


def compactions_at(agent, tokens):
    """How often the agent compacts in a turn whose prompt reaches this size."""
    tool, arguments = READS[agent.name]
    steps = [Use(tool, arguments, size) for size in (20_000, 30_000, tokens, 30_000)]
    if needs_earlier_turn := agent.host == "gemini-cli":  # it never summarizes the turn that it is in
        agent.ask("Hello", Say("Hello."), wrapped=False)
    done = agent.ask("Read the label's code", *steps, Say(DONE), resume=needs_earlier_turn, wrapped=False)
    assert DONE in done.stdout
    return agent.model.compactions


@pytest.mark.parametrize("agent", READS, indirect=True)
def test_it_compacts_at_the_size_after_enable_and_not_after_disable(agent, repo):
    os.environ["AGENT_HOOKS_LIMITS_DEADLINE"] = "20"
    config = agent.home / ".config/agent-hooks/config.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(f"[triage-compaction]\ntokens = {SIZE}\n")
    if agent.host in ("pi", "opencode"):
        agent.suite("install", agent.host)

    agent.suite("enable", "triage-compaction", "--force")
    assert repo.git("status", "--porcelain") == ""
    assert f"{agent.host} compacts at {SIZE:,} tokens" in " ".join(agent.suite("status").stdout.split())
    assert compactions_at(agent, UNDER) == 0
    assert compactions_at(agent, OVER) >= 1

    agent.suite("disable", "triage-compaction")
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert compactions_at(agent, OVER) == 0
