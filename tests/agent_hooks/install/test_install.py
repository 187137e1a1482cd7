"""`install` and `uninstall`, on real files."""

import itertools
import json
import os
import shutil
import subprocess
import tomllib

import pytest
from support import SCRIPTS, command
from typer.testing import CliRunner

from agent_hooks import InputError
from agent_hooks.base.errors import Refusal
from agent_hooks.base.repo import find_repo
from agent_hooks.cli.app import agent_hooks_app
from agent_hooks.hosts import NAMES, find_host, installed_hosts, setup
from agent_hooks.install import jsonc
from agent_hooks.install.program import Program

THEIRS = '{"hooks": [{"type": "command", "command": "say hi"}]}'
FILES = {
    ".claude/settings.json": f'\ufeff{{\r\n\t"z": "é",\r\n\t"hooks": {{ "SessionStart": [{THEIRS}] }}\r\n}}',
    ".claude.json": '{"numStartups":3,"mcpServers":{ },"token":"top-secret"}',
    ".codex/hooks.json": "",
    ".codex/config.toml": '# mine\nmodel = "m"  # why\n\n[mcp_servers.other]\ncommand = "x"',
    ".pi/agent/mcp.json": '{\n    "mcpServers": {\n        "other": {"command": "x"}\n    }\n}\n',
    ".config/opencode/opencode.jsonc": '{\n  // mine\n  "model": "m", /* why */\n}\n',
    ".gemini/settings.json": '// mine\n{\n  "url": "http://x/*y*/" // why\n}\n',
    ".copilot/mcp-config.json": '{"mcpServers": {}}\n',
    ".cursor/hooks.json": '{"version": 1, "hooks": {"sessionStart": [{"command": "say hi"}]}}',
}


def cli(*args):
    result = CliRunner().invoke(agent_hooks_app(), list(args), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def tree(folder):
    """Every file and folder, but for git's and the suite's own."""
    paths = (path for path in folder.rglob("*") if not {".git", ".local", ".cache"} & set(path.parts))
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in paths}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)


@pytest.mark.parametrize("host", NAMES)
@pytest.mark.parametrize("where", ["empty home", "lived-in home", "shared"])
def test_install_twice_then_uninstall_gives_back_the_same_bytes(home, repo, monkeypatch, host, where):
    monkeypatch.chdir(repo.path)
    write(home, FILES if where == "lived-in home" else {})
    flags = ["--shared"] if where == "shared" else []
    folder, other = (repo.path, home) if flags else (home, repo.path)
    before, untouched = tree(folder), tree(other)

    assert "agent-hooks" in cli("install", host, "--dry-run", *flags)
    assert tree(folder) == before
    cli("install", host, *flags)
    installed = tree(folder)
    assert installed_hosts(find_repo()) == [host]
    assert any(str(SCRIPTS).encode() in (data or b"") for data in installed.values()) != bool(flags)
    assert "nothing to change" in cli("install", host, *flags)
    cli("uninstall", host, "--dry-run", *flags)
    assert (tree(folder), tree(other)) == (installed, untouched)

    cli("uninstall", host, *flags)
    assert tree(folder) == before
    assert installed_hosts(find_repo()) == []
    assert "nothing to change" in cli("uninstall", host, *flags)


def test_what_is_written_and_what_is_not(home):
    write(home, FILES)
    for host in NAMES:
        command("agent-hooks", "install", host)
    program = str(SCRIPTS / "agent-hooks")
    ours = {
        "hooks": [
            {"type": "command", "command": f"{program} hook claude-code 2>/dev/null || true", "timeout": 30}
        ]
    }
    read = {name: (home / name).read_text() for name in FILES}
    hooks = jsonc.parse(read[".claude/settings.json"])["hooks"]
    assert hooks == {
        "SessionStart": [json.loads(THEIRS), ours],
        "UserPromptSubmit": [ours],
        "PreToolUse": [{"matcher": "Agent|Task", **ours}],
        "SubagentStart": [ours],
    }
    assert json.loads(read[".claude.json"])["mcpServers"]["agent-hooks"]["alwaysLoad"] is True
    assert json.loads(read[".pi/agent/mcp.json"])["mcpServers"]["agent-hooks"]["exposure"] == "direct"
    assert (
        jsonc.parse(read[".gemini/settings.json"])["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 30_000
    )
    assert read[".codex/config.toml"].startswith(FILES[".codex/config.toml"])
    assert all(
        text.count(word) == FILES[name].count(word) for name, text in read.items() for word in ("mine", "why")
    )
    assert not any("trust" in text.lower() for text in read.values())


@pytest.mark.parametrize("record", ["kept", "lost"])
def test_uninstall_keeps_later_edits(home, record):
    write(home, FILES)
    edits = {
        ".gemini/settings.json": ("http://x", "http://y"),
        ".config/opencode/opencode.jsonc": ('"m"', '"n"'),
    }
    later = '\n# about the next table\n[projects."/p"]\ntrust_level = "trusted"\n'
    for host in ("gemini-cli", "opencode", "codex"):
        cli("install", host)
    for name, (old, new) in edits.items():
        (home / name).write_text((home / name).read_text().replace(old, new))
    with (home / ".codex/config.toml").open("a") as file:
        file.write(later)
    if record == "lost":
        shutil.rmtree(home / ".local")
    for host in ("gemini-cli", "opencode", "codex"):
        cli("uninstall", host)
    for name, (old, new) in edits.items():
        assert (home / name).read_text() == FILES[name].replace(old, new)
    assert (home / ".codex/config.toml").read_text() == FILES[".codex/config.toml"] + "\n" + later


def test_uninstall_spares_a_handler_put_beside_ours_and_a_table_that_was_there(home):
    write(home, {".claude.json": '{"mcpServers": {}}'})
    cli("install", "claude-code")
    settings, state = home / ".claude/settings.json", home / ".claude.json"
    document = json.loads(settings.read_text())
    document["hooks"]["SessionStart"][0]["hooks"].append({"command": "say hi"})
    settings.write_text(json.dumps(document))
    state.write_text(json.dumps(json.loads(state.read_text()) | {"numStartups": 1}, indent=2))
    cli("uninstall", "claude-code")
    assert json.loads(settings.read_text()) == {
        "hooks": {"SessionStart": [{"hooks": [{"command": "say hi"}]}]}
    }
    assert json.loads(state.read_text()) == {"mcpServers": {}, "numStartups": 1}


@pytest.mark.parametrize("host", NAMES)
def test_a_moved_program_replaces_the_old_entries(home, tmp_path, host):
    write(home, FILES)
    before = tree(home)
    (moved := tmp_path / "it's a folder/agent-hooks").parent.mkdir()
    moved.symlink_to(SCRIPTS / "agent-hooks")
    subprocess.run([moved, "install", host], check=True)
    assert any(b"a folder" in (data or b"") for data in tree(home).values())
    cli("install", host)
    assert not any(b"a folder" in (data or b"") for data in tree(home).values())
    cli("uninstall", host)
    assert tree(home) == before


@pytest.mark.parametrize(
    "original", ['mcp_servers = { other = { command = "x" } } # mine\r\n', "[mcp_servers]\n"]
)
def test_other_ways_to_write_codex_s_table(home, original):
    write(home, {".codex/config.toml": original})
    config = home / ".codex/config.toml"
    cli("install", "codex")
    assert tomllib.loads(config.read_text())["mcp_servers"]["agent-hooks"]["args"] == ["mcp"]
    config.write_bytes(b"a = 1\n" + config.read_bytes())
    cli("uninstall", "codex")
    assert tomllib.loads(config.read_text()) == {"a": 1} | tomllib.loads(original)


@pytest.mark.parametrize(
    ("host", "name", "content", "cause"),
    [
        ("claude-code", ".claude.json", '{"a": 1,\n "b": ', "line 2"),
        ("claude-code", ".claude/settings.json", '{"a": 1,}', "line 1"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"SessionStart": {}}}', "not a list"),
        (
            "claude-code",
            ".claude.json",
            '{"mcpServers": {"agent-hooks": {"command": "x"}}}',
            "another MCP server",
        ),
        ("gemini-cli", ".gemini/settings.json", "[]", "not an object"),
        ("gemini-cli", ".gemini/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        ("opencode", ".config/opencode/opencode.json", "[" * 100_000, "nested too deeply"),
        ("codex", ".codex/config.toml", "model = \n", "line 1"),
        ("pi", ".pi/agent/extensions/agent-hooks.ts", "// my own", "did not write it"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_used_is_refused_and_none_is_touched(home, host, name, content, cause):
    write(home, {name: content})
    before = tree(home)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        cli("install", host)
    assert tree(home) == before


def test_a_failed_write_takes_back_the_ones_before_it(home):
    (home / ".claude.json").symlink_to(home / "no/such/folder/file")
    before = tree(home)
    command("agent-hooks", "install", "claude-code", status=2)
    assert tree(home) == before


def test_links_and_modes_are_kept_and_other_lines_are_neither_shown_nor_stored(home):
    write(home, {"dotfiles/claude.json": '{\n  "token": "top-secret",\n  "a": 1\n}'})
    (home / "dotfiles/claude.json").chmod(0o640)
    (home / ".claude.json").symlink_to(home / "dotfiles/claude.json")
    assert "top-secret" not in cli("install", "claude-code", "--dry-run")
    cli("install", "claude-code")
    assert (home / ".claude.json").is_symlink()
    assert (home / ".claude.json").stat().st_mode & 0o777 == 0o640
    assert not any(b"top-secret" in file.read_bytes() for file in (home / ".local").rglob("*.json"))


@pytest.mark.parametrize(
    "original",
    ['{\n  "key": "top-secret"\n}', '{"hooks":{},"key":"top-secret","mcpServers":null,"last":"top-secret"}'],
)
def test_a_key_on_a_changed_line_is_not_stored(home, original):
    write(home, {".gemini/settings.json": original})
    cli("install", "gemini-cli")
    [record] = (home / ".local/state/agent-hooks/installs").iterdir()
    assert "secret" not in record.read_text()
    cli("uninstall", "gemini-cli")
    assert (home / ".gemini/settings.json").read_text() == original


@pytest.mark.parametrize(
    "original",
    [
        '{"hooks": null, "mcpServers": null}',
        '{"hooks": {"SessionStart": null}, "mcpServers": {"agent-hooks": null}}',
        "// nothing yet",
        "\ufeff",
    ],
)
def test_null_and_a_file_of_comments_count_as_empty(home, original):
    write(home, {".gemini/settings.json": original})
    before = tree(home)
    cli("install", "gemini-cli")
    settings = jsonc.parse((home / ".gemini/settings.json").read_text())
    assert set(settings["hooks"]) == {"BeforeAgent", "SessionStart", "BeforeTool"}
    assert settings["mcpServers"]["agent-hooks"]["args"] == ["mcp"]
    cli("uninstall", "gemini-cli")
    assert tree(home) == before


@pytest.mark.parametrize(
    "theirs",
    [
        "./audit.sh && agent-hooks hook codex",
        "agent-hooks hook codex | tee log",
        "it's agent-hooks hook codex",
    ],
)
def test_a_command_that_the_user_built_around_ours_is_theirs(home, theirs):
    group = {"hooks": [{"type": "command", "command": theirs}]}
    write(home, {".codex/hooks.json": json.dumps({"hooks": {"SessionStart": [group]}})})
    before = tree(home)
    cli("install", "codex")
    assert json.loads((home / ".codex/hooks.json").read_text())["hooks"]["SessionStart"][0] == group
    assert "still calls the suite" in cli("uninstall", "codex")
    assert tree(home) == before


def test_a_key_that_was_null_stays_with_its_comment_after_later_edits(home):
    write(home, {".pi/agent/mcp.json": '{"mcpServers": /* mine */ null, "a": 1}'})
    file = home / ".pi/agent/mcp.json"
    cli("install", "pi")
    file.write_text(file.read_text().replace('"a": 1', '"a": 2'))
    cli("uninstall", "pi")
    assert file.read_text() == '{"mcpServers": /* mine */ {}, "a": 2}'


def test_a_permission_that_names_the_program_is_no_install(home):
    write(home, {".claude/settings.json": '{"permissions": {"allow": ["Bash(agent-hooks install *)"]}}'})
    assert installed_hosts(find_repo()) == []


def test_installing_again_keeps_each_entry_s_place_and_what_the_user_added_to_it(home):
    def files(program):
        ours = {
            "hooks": [
                {"type": "command", "command": f"{program} hook codex 2>/dev/null || true", "timeout": 99}
            ]
        }
        hooks = {"UserPromptSubmit": [ours], "SessionStart": [ours, json.loads(THEIRS)]}
        hooks |= {"PreToolUse": [ours], "SubagentStart": [ours]}
        server = {"command": program, "args": ["mcp"], "exposure": "direct", "env": {"MINE": "1"}}
        return {
            ".codex/hooks.json": json.dumps({"hooks": hooks}).encode(),
            ".pi/agent/mcp.json": json.dumps({"mcpServers": {"agent-hooks": server}}).encode(),
            ".codex/config.toml": (
                f'[mcp_servers.agent-hooks]\ncommand = "{program}"\nargs = ["mcp"]  # why\n'
                'omit_tools_from = ["deferred"]\nenv_vars = ["MINE"]\n\n[other]\n\n'
                '[mcp_servers.agent-hooks.env]\nMINE = "1"\n'
            ).encode(),
        }

    write(home, files("/old/agent-hooks"))
    cli("install", "codex")
    cli("install", "pi")
    assert files(str(SCRIPTS / "agent-hooks")).items() <= tree(home).items()


def test_an_entry_that_was_doubled_is_made_single(home):
    cli("install", "codex")
    file = home / ".codex/hooks.json"
    single = json.loads(file.read_text())
    file.write_text(json.dumps({"hooks": {event: groups * 3 for event, groups in single["hooks"].items()}}))
    cli("install", "codex")
    assert json.loads(file.read_text()) == single


@pytest.mark.parametrize("action", ["install", "uninstall"])
def test_a_read_only_file_is_refused_and_none_is_touched(home, action):
    write(home, FILES)
    if action == "uninstall":
        cli("install", "claude-code")
    (home / ".claude.json").chmod(0o444)
    before = tree(home)
    assert "alwaysLoad" in cli(action, "claude-code", "--dry-run")
    with pytest.raises(InputError, match="read-only"):
        cli(action, "claude-code")
    assert tree(home) == before


def test_each_host_s_variable_moves_its_files(home, tmp_path):
    variables = [
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "PI_CODING_AGENT_DIR",
        "XDG_CONFIG_HOME",
        "GEMINI_CLI_HOME",
        "COPILOT_HOME",
    ]
    os.environ.update({name: str(tmp_path / name) for name in variables})
    for host in set(NAMES) - {"cursor"}:  # which has no such variable
        cli("install", host)
    assert tree(home) == {}
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(variables)


def test_shared_needs_a_work_tree_and_follows_no_link_out_of_it(home, repo):
    with pytest.raises(InputError, match="work tree"):
        cli("install", "codex", "--shared")
    (repo.path / ".codex").symlink_to(home)
    with pytest.raises(InputError, match="out of the repository"):
        cli("install", "codex", "--shared", "--repo", str(repo.path))


def test_a_record_of_format_1_still_opens_and_a_newer_one_is_refused(home):
    cli("install", "gemini-cli")
    [record] = (home / ".local/state/agent-hooks/installs").iterdir()
    record.write_text('{"format": 2}')
    with pytest.raises(InputError, match="newer release"):
        cli("uninstall", "gemini-cli")
    record.write_text(
        '{"format":1,"sha256":"0","spans":[],"existed":true,"containers":[[],["hooks"]],"folders":[]}'
    )
    cli("uninstall", "gemini-cli")
    assert json.loads((home / ".gemini/settings.json").read_text()) == {"hooks": {}}


def test_a_teammate_without_the_suite_gets_a_silent_hook_and_an_empty_server():
    bare = {"env": {"PATH": "/usr/bin:/bin"}, "capture_output": True, "text": True, "check": True}
    done = subprocess.run(["sh", "-c", Program().hook_command("codex")], input="{}", **bare)
    assert done.stdout + done.stderr == ""
    methods = ["server/discover", "initialize", "tools/list"]
    requests = [
        {"method": "notifications/initialized"},
        *({"id": name[0], "method": name} for name in methods),
    ]
    done = subprocess.run(
        Program().mcp_command(), input="".join(json.dumps(r) + "\n" for r in requests), **bare
    )
    discover, hello, tools = map(json.loads, done.stdout.splitlines())
    assert (discover["id"], discover["error"]["code"]) == ("s", -32601)
    assert hello["result"]["capabilities"] == {}
    assert tools == {"jsonrpc": "2.0", "id": "t", "result": {"tools": []}}


def test_a_save_made_during_the_install_is_kept(home, monkeypatch):
    state = home / ".claude.json"
    state.write_text('{"saves": 0}')
    plan = setup.plan_install(find_host("claude-code"))
    saves, fsync = iter(range(1, 5)), os.fsync

    def save_while_we_write(descriptor):
        fsync(descriptor)
        if number := next(saves, None):
            state.write_text(json.dumps(json.loads(state.read_text()) | {"saves": number}))

    monkeypatch.setattr(os, "fsync", save_while_we_write)
    plan.apply()
    assert json.loads(state.read_text()).keys() == {"saves", "mcpServers"}
    cli("uninstall", "claude-code")
    assert tree(home) == {".claude.json": b'{"saves": 4}'}


def test_a_file_that_is_saved_without_pause_is_given_up_on_and_none_is_touched(home, monkeypatch):
    state, saves = home / ".claude.json", itertools.count()
    monkeypatch.setattr(os, "fsync", lambda _: state.write_text(json.dumps({"saves": next(saves)})))
    with pytest.raises(Refusal, match="keeps saving"):
        cli("install", "claude-code")
    assert list(tree(home)) == [".claude.json"]


@pytest.mark.parametrize("original", [None, '{"version": 1}', '{"hooks": {"stop": [{"command": "say hi"}]}}'])
def test_cursor_s_file_gets_a_version_and_loses_it_only_with_all_else(home, original):
    file = home / ".cursor/hooks.json"
    write(home, {".cursor/hooks.json": original} if original else {})
    cli("install", "cursor")
    document = json.loads(file.read_text())
    assert (document["version"], document["hooks"]["sessionStart"][0].keys()) == (1, {"command", "timeout"})
    file.write_text(file.read_text() + "\n")
    cli("uninstall", "cursor")
    assert file.exists() == bool(original)
    assert not original or json.loads(file.read_text()) == {"version": 1} | json.loads(original)


def test_on_windows_commands_are_for_powershell_and_replace_those_for_sh(home, monkeypatch):
    cli("install", "claude-code")
    program = Program("C:/Users/Zoë Li/agent-hooks.exe")
    monkeypatch.setattr(setup, "this_program", lambda: program)
    cli("install", "claude-code")
    [group] = json.loads((home / ".claude/settings.json").read_text())["hooks"]["UserPromptSubmit"]
    [handler] = group["hooks"]
    assert (handler["command"], handler["shell"]) == (program.powershell_command("claude-code"), "powershell")
    assert installed_hosts(find_repo()) == ["claude-code"]
    cli("uninstall", "claude-code")
    assert tree(home) == {}


def test_a_host_is_present_if_its_program_or_its_folder_is(home, tmp_path, monkeypatch):
    for file in (tmp_path / "codex", home / "pi"):
        file.touch(mode=0o755)
    (home / ".cursor").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}.")  # the working directory does not count
    assert [host.name for host in setup.present_hosts()] == ["codex", "cursor"]


def test_copilot_cli_uses_a_repository_s_mcp_json_and_spares_claude_code_s_entry_in_it(repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    file, original = repo.path / ".mcp.json", '{"mcpServers": {"other": {"command": "x"}}}'
    file.write_text(original)
    cli("install", "copilot-cli", "--shared")
    assert "agent-hooks" in json.loads(file.read_text())["mcpServers"]
    cli("uninstall", "copilot-cli", "--shared")
    assert file.read_text() == original
    cli("install", "copilot-cli", "--shared")
    cli("install", "claude-code", "--shared")
    cli("uninstall", "copilot-cli", "--shared")
    assert json.loads(file.read_text())["mcpServers"]["agent-hooks"]["alwaysLoad"]


def test_a_broken_file_that_was_never_ours_does_not_stop_the_undo(home):
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text("{broken")
    command("agent-hooks", "install", "pi")
    command("agent-hooks", "uninstall", "--all", "--purge")
    assert not (home / ".local/state/agent-hooks").exists()
    assert (home / ".gemini/settings.json").read_text() == "{broken"
