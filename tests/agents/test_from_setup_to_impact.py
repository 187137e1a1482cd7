"""A new user's whole path in Claude Code: set up, work in both arms of a holdout, look at the impact, and undo."""

import json
import os
import re
import uuid

import pytest

from agent_hooks.base.faults import read_faults
from agent_hooks.live.holdout import draw_arm

from .mock_model import Say, Use

pytestmark = pytest.mark.agents

TASK = "Round the invoice total to whole cents"


def session_in(arm):
    ids = (str(uuid.UUID(int=number, version=4)) for number in range(1000))
    return next(
        each for each in ids if {draw_arm(hook, each, 50) for hook in ("genome", "evidence")} == {arm}
    )


def offered(request):
    """Whether the model got the map, and Lecter's tool."""
    return "label.py" in request.text, any(name.endswith("lecter") for name in request.tools)


@pytest.mark.parametrize("agent", ["claude-code"], indirect=True)
def test_setup_both_arms_impact_and_undo(agent, home):
    os.environ["AGENT_HOOKS_LIMITS_DEADLINE"] = "20"
    settings = (home / ".claude/settings.json").read_text()
    printed = agent.suite("setup", "--yes").stdout
    for hook in ("genome", "evidence"):  # there are no sessions for them to pass on
        agent.suite("enable", hook, "--force", "--holdout", 50)

    ask = Use("lecter", {"question": "Where is the invoice total computed?"})
    read = Use("Read", {"file_path": str(agent.project / "shipping/label.py")})
    for arm, script in (("on", [read, ask]), ("off", [])):
        agent.ask(TASK, *script, Say("Done."), args=[f"--session-id={session_in(arm)}"], wrapped=False)
        assert offered(agent.model.turns[0]) == (arm == "on",) * 2
    for arm in ("on", "off"):
        agent.ask("And the report", Say("Done."), args=[f"--resume={session_in(arm)}"], wrapped=False)
        assert offered(agent.model.turns[0]) == (arm == "on",) * 2
    for _ in range(3):  # each time, the MCP server starts with a new id that is not the session's
        agent.ask("Go on", Say("Done."), resume=True, wrapped=False)
        assert offered(agent.model.turns[0]) == (False, False)

    hooks = json.loads(agent.suite("impact", "--json").stdout)["hooks"]
    for name in ("genome", "evidence"):
        assert [hooks[name][key] for key in ("sessions_on", "sessions_off", "sessions_without_log")] == [
            1,
            1,
            0,
        ]
        assert hooks[name]["measures"]["steps"]["verdict"] == "unclear"
    assert (hooks["genome"]["use"]["texts_followed"], hooks["evidence"]["use"]["calls"]) == (1, 1)
    assert read_faults() == []

    for line in re.findall(r"^  agent-hooks (.*)", printed.partition("To undo")[2], re.M):
        agent.suite(*line.split())
    assert (home / ".claude/settings.json").read_text() == settings
    assert json.loads(agent.suite("status", "--json").stdout)["hosts"] == []
