"""Codex takes hooks from `hooks.json` or `config.toml`, and warns if both have some."""

import json
import shutil
import tomllib

import pytest

from agent_hooks.hosts import find_host
from agent_hooks.hosts.setup import plan_install, plan_uninstall

CODEX = find_host("codex")
EVENTS = {"UserPromptSubmit", "SessionStart", "PreToolUse", "SubagentStart"}
THEIRS = {"hooks": [{"type": "command", "command": "say hi"}]}
SECTIONS = (
    '# mine\n[[hooks.SessionStart]]\n[[hooks.SessionStart.hooks]]\ntype = "command"\ncommand = "say hi"\n'
)
INLINE = 'SessionStart = [{ hooks = [{ type = "command", command = "say hi" }] }]'
LATER = '\n# about trust\n[hooks.state."x"]\ntrusted_hash = "1"\n'


@pytest.fixture
def config(home):
    (home / ".codex").mkdir()
    return home / ".codex/config.toml"


@pytest.mark.parametrize(
    "original",
    [
        SECTIONS,
        "\ufeff" + SECTIONS.replace("\n", "\r\n").rstrip(),
        SECTIONS + '\n[mcp_servers.other]\ncommand = "x"\n',
        f"[hooks]\n{INLINE} # mine\n",
        f"hooks = {{ {INLINE} }} # mine\n",
    ],
    ids=range(5),
)
def test_hooks_join_the_user_s_own_in_config_toml(config, home, original):
    def parsed():
        return tomllib.loads(config.read_text(encoding="utf-8-sig"))

    config.write_bytes(original.encode())
    before = parsed()
    assert plan_install(CODEX).apply().paths == [config]
    hooks = parsed()["hooks"]
    assert (set(hooks), hooks["SessionStart"][0], len(hooks["SessionStart"])) == (EVENTS, THEIRS, 2)
    assert hooks["PreToolUse"][0]["matcher"] == ".*spawn_agent"
    assert plan_install(CODEX).changes == []
    plan_uninstall(CODEX).apply()
    assert config.read_bytes() == original.encode()

    plan_install(CODEX).apply()
    shutil.rmtree(home / ".local")
    plan_uninstall(CODEX).apply()
    assert parsed() == before
    assert "# mine" in config.read_text()


def test_uninstall_keeps_what_was_added_after_our_sections(config):
    config.write_text(SECTIONS)
    plan_install(CODEX).apply()
    config.write_text(config.read_text() + LATER)
    plan_uninstall(CODEX).apply()
    assert config.read_text() == SECTIONS + LATER


def test_a_moved_program_is_updated_in_place(config):
    config.write_text(SECTIONS)
    plan_install(CODEX).apply()
    current = config.read_text()
    program = tomllib.loads(current)["mcp_servers"]["agent-hooks"]["command"]
    config.write_text(current.replace(program, "/old/agent-hooks"))
    plan_install(CODEX).apply()
    assert tomllib.loads(config.read_text()) == tomllib.loads(current)
    assert config.read_text().startswith(SECTIONS)


def test_codex_s_own_record_of_trust_is_no_hook(config):
    config.write_text(LATER)
    assert config.with_name("hooks.json") in plan_install(CODEX).paths


def test_our_hooks_follow_the_user_s_from_one_file_to_the_other(config):
    hooks_json = config.with_name("hooks.json")
    plan_install(CODEX).apply()
    config.write_text(SECTIONS + config.read_text())
    plan_install(CODEX).apply()
    assert (hooks_json.exists(), CODEX.hook_files(None)) == (False, [config])

    config.write_text(config.read_text().removeprefix(SECTIONS))
    hooks_json.write_text(theirs := json.dumps({"hooks": {"Stop": [THEIRS]}}))
    plan_install(CODEX).apply()
    assert CODEX.hook_files(None) == [hooks_json]
    plan_uninstall(CODEX).apply()
    assert (hooks_json.read_text(), "agent-hooks" in config.read_text()) == (theirs, False)
