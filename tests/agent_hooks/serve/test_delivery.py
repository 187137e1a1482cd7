"""Which hook's text reaches which thread of a session, and when."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import command

PROMPT = "UserPromptSubmit"


def text_of(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_a_hook_may_wait_for_a_later_prompt_while_the_others_answer_once(switch, fire):
    switch("toy-context", "toy-events")
    assert text_of(fire(PROMPT, prompt="chore 1")) == "context for 'chore 1' in project/"
    for prompt in ("chore 2", "chore 3", "<task-notification>A task ended.</task-notification>", "chore 4"):
        assert fire(PROMPT, prompt=prompt) == {}
    assert text_of(fire(PROMPT, prompt="task")) == "prompt of one: task"
    assert fire(PROMPT, prompt="another task") == {}
    again = text_of(fire("SessionStart", source="compact"))
    assert again == "context for 'task' in project/\n\ncompaction of one: task"


def test_a_system_prompt_keeps_its_text_and_gains_that_of_a_hook_that_waited(switch, fire):
    switch("toy-context", "toy-events")
    first = fire("SystemPrompt", "pi", prompt="chore")["context"]
    replies = [fire("SystemPrompt", "pi", prompt=prompt)["context"] for prompt in ("task", "more")]
    assert replies == [f"{first}\n\nprompt of one: task"] * 2


@pytest.mark.parametrize(
    ("host", "event", "tool", "field"),
    [
        ("claude-code", "PreToolUse", "Agent", "updatedInput"),
        ("gemini-cli", "BeforeTool", "invoke_agent", "tool_input"),
    ],
)
def test_parallel_subagents_each_get_text_for_their_own_brief_once(switch, fire, host, event, tool, field):
    switch("toy-context", "toy-events")

    def start(brief):
        arguments = {"prompt": brief, "kind": "explore"}
        reply = fire(event, host, tool_name=tool, tool_use_id=brief, tool_input=arguments)
        return reply.get("hookSpecificOutput", {}).get(field)

    with ThreadPoolExecutor() as pool:
        answers = [each for each in pool.map(start, "abab") if each]
    assert sorted(answers, key=str) == [
        {"prompt": f"{brief}\n\n<hook_context>\nsubagent of one: {brief}\n</hook_context>", "kind": "explore"}
        for brief in "ab"
    ]


def test_codex_s_subagents_get_the_briefs_in_the_order_of_the_calls(switch, fire):
    switch("toy-events")
    for call in ("a", "a", "b"):  # two installs report the first call
        spawn = {"tool_name": "spawn_agent", "tool_use_id": call, "tool_input": {"message": f"brief {call}"}}
        assert fire("PreToolUse", "codex", **spawn) == {}
    texts = [text_of(fire("SubagentStart", "codex", agent_id=agent)) for agent in "xxy"]
    assert texts == ["subagent of one: brief a", "", "subagent of one: brief b"]


def test_gemini_cli_gets_the_text_again_after_dropping_the_first_prompt(switch, fire, tmp_path):
    switch("toy-events")
    log = tmp_path / "log.jsonl"

    def prompt(time, *kinds):
        log.write_text("".join(json.dumps({"type": kind}, separators=",:") + "\n" for kind in kinds))
        return text_of(
            fire("BeforeAgent", "gemini-cli", prompt="task", timestamp=time, transcript_path=str(log))
        )

    assert prompt(1, "info") == "prompt of one: task"
    assert prompt(1, "info") == ""  # a second install
    assert prompt(2, "user", "error") == "prompt of one: task"
    assert prompt(3, "user", "gemini") == ""


def other_hook(path, event, **entry):
    path.parent.mkdir(parents=True, exist_ok=True)
    hooks = {event: [{**entry, "hooks": [{"type": "command", "command": "mine"}]}]}
    path.write_text(f"// Mine\n{json.dumps({'hooks': hooks})}", encoding="utf-8-sig")


@pytest.mark.parametrize(
    ("matcher", "gives_way"), [("", True), ("Bash|Task", True), ("^Ag.*", True), ("Edit|mcp__.*", False)]
)
def test_claude_code_s_subagent_gets_its_text_later_if_another_hook_may_rewrite_its_task(
    switch, fire, home, matcher, gives_way
):
    switch("toy-events")
    other_hook(home / ".claude/settings.json", "PreToolUse", matcher=matcher)
    call = fire("PreToolUse", tool_name="Agent", tool_use_id="1", tool_input={"prompt": "look"})
    start = fire("SubagentStart", agent_id="a")
    assert ["subagent of one: look" in str(reply) for reply in (call, start)] == [not gives_way, gives_way]


def test_in_copilot_cli_an_older_install_gives_way_and_doctor_says_how_to_get_the_text_back(
    switch, fire, home, repo
):
    switch("toy-events")
    command("agent-hooks", "install", "copilot-cli")
    ours = home / ".copilot/hooks/agent-hooks.json"
    installed = json.loads(ours.read_text())
    del installed["hooks"]["userPromptTransformed"]
    ours.write_text(json.dumps(installed))
    other_hook(home / ".copilot/installed-plugins/market/rules/hooks/hooks.json", "userPromptSubmitted")
    assert fire(PROMPT, "copilot-cli", prompt="task") == {}
    assert (
        "would replace that of the hook" in command("agent-hooks", "doctor", cwd=repo.path, status=1).stdout
    )

    command("agent-hooks", "install", "copilot-cli")
    assert fire(PROMPT, "copilot-cli", prompt="task") == {}
    later = {"sessionId": "one", "prompt": "task", "transformedPrompt": "task, and the user's rules"}
    replies = [fire("", "copilot-cli", **later) for _ in range(2)]
    text = "task, and the user's rules\n\n<system_reminder>\nprompt of one: task\n</system_reminder>"
    assert replies == [{"modifiedTransformedPrompt": text}, {}]


def test_a_prompt_that_a_killed_hook_claimed_is_answered_after_the_clock_went_back(switch, fire, home):
    switch("toy-events")
    fire(PROMPT, prompt="task")
    sessions = home / ".local/state/agent-hooks/sessions"
    (sessions / "claude-code.sone").unlink()
    for claim in sessions.iterdir():
        os.utime(claim, (2**32, 2**32))
    assert text_of(fire(PROMPT, prompt="task")) == "prompt of one: task"
