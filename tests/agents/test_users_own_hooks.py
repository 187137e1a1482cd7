"""The text of a user's own hook reaches the model beside ours, and our count of texts sent is true."""

import json
import os

import pytest

from .drivers import DRIVERS, subagent_call
from .mock_model import Delegate, Say

pytestmark = pytest.mark.agents

MAP, RULE = "not a full list", "Never touch production"
TASK, BRIEF = "Fix the invoice total", "Find where the label of a parcel is printed"
PI = f"""export default (pi) => pi.on("before_agent_start", (event) => {{
  event.systemPromptOptions.sections.rules = "{RULE}";
}});"""
OPENCODE = f"""export const Rules = async () => ({{
  "experimental.chat.system.transform": async (input, output) => {{ output.system.push("{RULE}"); }},
}});"""
TRANSFORM = (
    "python -c \"import json, sys; prompt = json.load(sys.stdin)['transformedPrompt'];"
    " print(json.dumps(dict(modifiedTransformedPrompt=prompt + ' Be brief.')))\""
)


def answering(reply):
    return f"cat > /dev/null; echo '{json.dumps(reply)}'"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def add_command_hook(path, event, command):
    settings = json.loads(path.read_text()) if path.exists() else {}
    group = {"hooks": [{"type": "command", "command": command}]}
    settings.setdefault("hooks", {}).setdefault(event, []).append(group)
    write(path, json.dumps(settings))


def add_copilot_hook(path, event="userPromptSubmitted", command=None):
    command = command or answering({"additionalContext": RULE})
    write(path, json.dumps({"version": 1, "hooks": {event: [{"type": "command", "bash": command}]}}))


def add_own_hooks(agent, home):
    """Where a host reads a folder, one file sorts before ours and one after."""
    if agent.host == "copilot-cli":
        for name in ("a", "z"):
            add_copilot_hook(home / f".copilot/hooks/{name}.json")
    elif agent.host == "pi":
        write(home / ".pi/agent/extensions/a.ts", PI)
    elif agent.host == "opencode":
        write(home / ".config/opencode/plugins/a.js", OPENCODE)
    else:
        file, event = {
            "claude-code": (".claude/settings.json", "UserPromptSubmit"),
            "codex": (".codex/hooks.json", "UserPromptSubmit"),
            "gemini-cli": (".gemini/settings.json", "BeforeAgent"),
        }[agent.host]
        reply = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": RULE}}
        add_command_hook(home / file, event, answering(reply))


def set_up(agent):
    os.environ["AGENT_HOOKS_LIMITS_DEADLINE"] = "20"
    agent.suite("install", agent.host)
    agent.suite("enable", "genome", "--force")


def run(agent, *script):
    """The first request's text, how many threads got the map, and how many texts were counted."""
    agent.ask(TASK, *script, Say("Done."), wrapped=False)
    threads = [agent.model.turns[0], *agent.model.subagent_turns[:1]]
    maps = sum(json.dumps(request.body | {"tools": []}).count(MAP) for request in threads)
    hook = json.loads(agent.suite("impact", "--json").stdout)["hooks"].get("genome")
    return threads[0].text, maps, hook["use"]["texts"] if hook else 0


@pytest.mark.parametrize("agent", [name for name in DRIVERS if name != "opencode-2"], indirect=True)
def test_the_users_text_and_the_map_both_arrive(agent, home):
    add_own_hooks(agent, home)
    set_up(agent)
    text, maps, counted = run(agent)
    assert (RULE in text, maps, counted) == (True, 1, 1)


@pytest.mark.parametrize("agent", ["claude-code", "gemini-cli"], indirect=True)
def test_a_users_change_to_a_subagents_task_is_kept(agent, home):
    """We would rewrite the same call. Only Claude Code has another way to reach the subagent."""
    tool, arguments = subagent_call(agent.name, BRIEF)
    file, event, field = {
        "claude-code": (".claude/settings.json", "PreToolUse", "updatedInput"),
        "gemini-cli": (".gemini/settings.json", "BeforeTool", "tool_input"),
    }[agent.host]
    reply = {
        "hookSpecificOutput": {"hookEventName": event, field: arguments | {"prompt": f"{BRIEF}. {RULE}"}}
    }
    add_command_hook(home / file, event, answering(reply))
    set_up(agent)
    _, maps, counted = run(agent, Delegate(tool, arguments, brief=BRIEF, prompt=TASK))
    assert RULE in agent.model.subagent_turns[0].text
    assert counted == maps == (2 if agent.host == "claude-code" else 1)


@pytest.mark.parametrize("agent", ["copilot-cli"], indirect=True)
@pytest.mark.parametrize(("submitted", "transformed"), [(True, False), (False, True), (True, True)])
def test_in_copilot_cli_we_answer_only_an_event_that_no_other_hook_does(agent, submitted, transformed):
    if submitted:
        add_copilot_hook(agent.project / ".github/hooks/rules.json")
    if transformed:
        add_copilot_hook(agent.project / ".github/hooks/brief.json", "userPromptTransformed", TRANSFORM)
    set_up(agent)
    text, maps, counted = run(agent, Delegate(*subagent_call(agent.name, BRIEF), brief=BRIEF, prompt=TASK))
    assert (RULE in text, "Be brief." in text) == (submitted, transformed)
    assert maps == counted == (0 if submitted and transformed else 2)
