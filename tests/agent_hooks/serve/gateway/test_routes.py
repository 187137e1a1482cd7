"""Finding the upstream that an agent would have used. Nothing here connects anywhere."""

import json
import os
import tomllib

import pytest

from agent_hooks.hosts import claude_code, find_host
from agent_hooks.hosts.host import NoRoute

GATEWAY = "http://127.0.0.1:1"


def claude_settings(url, **more):
    return json.dumps({"env": {"ANTHROPIC_BASE_URL": url, **more}})


def gemini_login(kind):
    return {"~/.gemini/settings.json": json.dumps({"security": {"auth": {"selectedType": kind}}})}


@pytest.fixture
def route(home, repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    monkeypatch.setattr(claude_code, "_MANAGED_FOLDER", home / "managed")

    def route(host, files, env, args):
        repo.write({name.replace("~", str(home)): text for name, text in files.items()})
        os.environ.update(env)
        return find_host(host).route(args)

    return route


USER, PROJECT = (
    {"~/.claude/settings.json": claude_settings("user")},
    {".claude/settings.json": claude_settings("repo")},
)
PROVIDERS = 'model_provider = "a"\n[model_providers.a]\nbase_url = "a"\n[model_providers.b]\nbase_url = "b"\n'
CONFIG = {"~/.codex/config.toml": PROVIDERS + '[profiles.old]\nmodel_provider = "b"'}
DROP_IN = "~/managed/managed-settings.d/10-proxy.json"
LOGGED_IN = {"~/.codex/auth.json": '{"auth_mode": "chatgpt"}'}


@pytest.mark.parametrize(
    ("host", "files", "env", "args", "upstream"),
    [
        ("claude-code", {}, {}, [], "https://api.anthropic.com"),
        ("claude-code", {}, {"ANTHROPIC_BASE_URL": "env"}, [], "env"),
        ("claude-code", USER, {"ANTHROPIC_BASE_URL": "env"}, [], "user"),
        ("claude-code", USER | PROJECT, {}, ["-p"], "repo"),
        ("claude-code", USER | PROJECT, {}, ["--setting-sources=user"], "user"),
        ("claude-code", USER, {}, ["--settings", claude_settings("flag")], "flag"),
        ("codex", CONFIG, {}, [], "a"),
        ("codex", CONFIG, {}, ["exec", "-c", "model_provider=b"], "b"),
        ("codex", CONFIG, {}, ['--config=model_providers.a.base_url="c"'], "c"),
        ("codex", CONFIG, {}, ["-p", "old"], "b"),
        (
            "codex",
            CONFIG | {"~/.codex/new.config.toml": 'model_provider = "b"'},
            {},
            ["--profile", "new"],
            "b",
        ),
        ("codex", {"~/.codex/config.toml": 'openai_base_url = "own"'}, {}, [], "own"),
        ("codex", LOGGED_IN, {}, [], "https://chatgpt.com/backend-api/codex"),
        ("codex", LOGGED_IN, {"CODEX_API_KEY": "dummy"}, ["exec"], "https://api.openai.com/v1"),
        ("codex", {"~/.codex/auth.json": '{"OPENAI_API_KEY": "dummy"}'}, {}, [], "https://api.openai.com/v1"),
        ("gemini-cli", {}, {"GEMINI_API_KEY": "dummy"}, [], "https://generativelanguage.googleapis.com"),
        ("gemini-cli", gemini_login("oauth-personal"), {}, [], "https://cloudcode-pa.googleapis.com"),
        ("gemini-cli", {".env": 'export GOOGLE_GEMINI_BASE_URL="dot" # x'}, {}, ["--skip-trust"], "dot"),
    ],
)
def test_the_upstream(route, host, files, env, args, upstream):
    assert route(host, files, env, args).upstream == upstream


@pytest.mark.parametrize(
    ("host", "files", "env", "args", "why"),
    [
        ("claude-code", {}, {"CLAUDE_CODE_USE_BEDROCK": "1"}, [], "cloud provider"),
        ("claude-code", {}, {"CLAUDE_CODE_USE_MANTLE": "1"}, [], "cloud provider"),
        ("claude-code", {}, {"CLAUDE_CODE_USE_ANTHROPIC_AWS": "true"}, [], "cloud provider"),
        ("claude-code", {"~/managed/managed-settings.json": claude_settings("a")}, {}, [], "sets ANTHROPIC"),
        ("claude-code", {DROP_IN: claude_settings("a")}, {}, [], "10-proxy.json sets ANTHROPIC"),
        ("claude-code", {DROP_IN: '{"env": {"CLAUDE_CODE_USE_VERTEX": 1}}'}, {}, [], "cloud provider"),
        ("copilot-cli", {}, {}, [], "GitHub's own models"),
        ("copilot-cli", {}, {"COPILOT_PROVIDER_BASE_URL": "http://["}, [], "not a URL"),
        ("claude-code", PROJECT, {}, [], "does not trust this folder"),
        ("codex", {"~/.codex/config.toml": 'model_provider = "ollama"'}, {}, [], "ollama"),
        ("codex", {}, {"PATH": ""}, [], "logged in"),
        ("gemini-cli", {}, {"GEMINI_API_KEY": "dummy", "GEMINI_SANDBOX": "docker"}, [], "sandbox"),
        ("gemini-cli", {".env": "GEMINI_SANDBOX=true"}, {"GEMINI_API_KEY": "dummy"}, [], "sandbox"),
        ("gemini-cli", {}, {"GEMINI_API_KEY": "dummy"}, ["--sandbox=true"], "sandbox"),
        ("gemini-cli", gemini_login("vertex-ai"), {}, [], "vertex-ai"),
        ("gemini-cli", {".env": "GOOGLE_GEMINI_BASE_URL=dot"}, {}, [], "does not trust this folder"),
    ],
)
def test_no_upstream_is_guessed_and_an_untrusted_folder_chooses_none(route, host, files, env, args, why):
    with pytest.raises(NoRoute, match=why):
        route(host, files, env, args)


def account(**fields):
    return {"~/.claude.json": json.dumps({"oauthAccount": {"organizationUuid": "1", **fields}})}


@pytest.mark.parametrize(
    ("files", "sign"),
    [
        ({}, False),
        (account(organizationType="claude_max", organizationName="Renamed"), False),
        (account(organizationName="dev@example.com's Organization"), False),
        (
            {"~/.claude/remote-settings.json": "{}", "~/.claude/policy-limits.json": '{"restrictions": {}}'},
            False,
        ),
        (account(organizationType="claude_enterprise"), True),
        (account(organizationName="Example Ltd"), True),
        ({"~/.claude/remote-settings.json": '{"permissions": {"deny": ["WebFetch"]}}'}, True),
        ({"~/.claude/settings.json": '{"forceLoginOrgUUID": "1"}'}, True),
        ({DROP_IN: '{"model": "m"}'}, True),
    ],
)
def test_signs_of_an_organisation_are_an_objection_to_the_gateway(route, files, sign):
    assert bool(route("claude-code", files, {}, []).objection) == sign


def test_copilot_cli_keeps_the_path_of_its_provider(route, tmp_path):
    found = route("copilot-cli", {}, {"COPILOT_PROVIDER_BASE_URL": "https://example.com/api/projects/p"}, [])
    assert found.upstream == "https://example.com"
    assert found.launch(GATEWAY, tmp_path).env == {"COPILOT_PROVIDER_BASE_URL": f"{GATEWAY}/api/projects/p"}


def test_claude_code_s_own_settings_flag_is_merged_and_kept_off_the_command_line(route, tmp_path):
    found = route("claude-code", {}, {}, ["-p", "--settings=" + claude_settings("flag", KEY="secret"), "hi"])
    assert found.launch(GATEWAY, tmp_path).args == ["-p", f"--settings={tmp_path / 'settings.json'}", "hi"]
    assert (tmp_path / "settings.json").read_text() == claude_settings(GATEWAY, KEY="secret")


def test_codex_gets_a_profile_and_what_it_saves_there_moves_to_its_config(route, home, tmp_path):
    config = "# mine\n" + PROVIDERS
    launch = route("codex", {"~/.codex/config.toml": config}, {}, ["exec", "hi"]).launch(GATEWAY, tmp_path)
    assert (launch.args[0], launch.args[2:]) == ("--profile", ["exec", "hi"])
    profile = home / f".codex/{launch.args[1]}.config.toml"
    assert tomllib.loads(profile.read_text()) == {"model_providers": {"a": {"base_url": GATEWAY}}}
    profile.write_text(f'model = "new"\n{profile.read_text()}[projects."/app"]\ntrust_level = "trusted"\n')
    find_host("codex").after_run(tmp_path)
    saved = (home / ".codex/config.toml").read_text()
    assert saved.startswith("# mine\n")
    choices = {"model": "new", "projects": {"/app": {"trust_level": "trusted"}}}
    assert tomllib.loads(saved) == tomllib.loads(config) | choices
    assert not profile.exists()


def test_an_agent_s_own_proxy_settings_reach_the_gateway(route, tmp_path):
    files = CONFIG | {"~/.codex/.env": "\ufeffHTTPS_PROXY='http://u:p#1@proxy' # ours\r\nOTHER=1"}
    assert route("codex", files, {}, []).network == {"HTTPS_PROXY": "http://u:p#1@proxy"}
    settings = {"~/.claude/settings.json": json.dumps({"env": {"HTTPS_PROXY": "proxy", "NO_PROXY": "corp"}})}
    route("claude-code", settings, {}, []).launch(GATEWAY, tmp_path)
    assert json.loads((tmp_path / "settings.json").read_text())["env"]["NO_PROXY"] == "corp,127.0.0.1"


def test_beside_the_user_s_own_profile_codex_gets_an_override_after_theirs(route, tmp_path):
    args = ["exec", "-p", "own", "-c", "x=1", "--", "-c hi"]
    assert route("codex", CONFIG, {}, args).launch(GATEWAY, tmp_path).args == [
        *args[:5],
        "-c",
        f'model_providers.a.base_url="{GATEWAY}"',
        "--",
        "-c hi",
    ]


@pytest.mark.parametrize(("exempt", "host"), [("*", "localhost"), ("corp", "127.0.0.1")])
def test_codex_gets_an_address_that_it_exempts_from_the_proxy(route, tmp_path, exempt, host):
    env = {"HTTP_PROXY": "http://proxy", "no_proxy": exempt}
    launch = route("codex", CONFIG, env, ["-p", "own"]).launch(GATEWAY, tmp_path)
    assert f'model_providers.a.base_url="http://{host}:1"' in launch.args
