"""How to set up and start each agent, headless and offline, against a mock model."""

import json
from dataclasses import dataclass, field, replace


@dataclass
class Driver:
    executable: str
    args: list
    """The prompt follows these."""
    resume: list
    """Added to go on with the last session. SESSION stands for its id in Codex, whose `--last` may be a subagent."""
    files: dict = field(default_factory=dict)
    """Under the home folder. PROJECT stands for the repository's path."""
    env: dict = field(default_factory=dict)
    program: str = ""
    """The executable's path in `node_modules`, where two packages give theirs the same name."""


def claude_code(url):
    # In a settings file, where it beats the environment: `run` has to get past that.
    settings = {"env": {"ANTHROPIC_BASE_URL": url}}
    quiet = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"]
    return Driver(
        "claude",
        [
            "--model=claude-opus-5-6",
            "--allowedTools=mcp__agent-hooks",
            "--output-format",
            "stream-json",
            "--verbose",
            "-p",
        ],
        ["--continue"],
        {".claude/settings.json": json.dumps(settings)},
        {"ANTHROPIC_API_KEY": "dummy"} | dict.fromkeys(quiet, "1"),
    )


def codex(url):
    config = f"""\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[projects."PROJECT"]
trust_level = "trusted"

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"""
    args = ["exec", "--json", "--dangerously-bypass-hook-trust"]
    return Driver("codex", args, ["resume", "SESSION"], {".codex/config.toml": config}, {"MOCK_KEY": "dummy"})


def pi(url):
    models = [{"id": "m", "contextWindow": 200_000}]
    provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy", "models": models}
    files = {
        ".pi/agent/models.json": json.dumps({"providers": {"mock": provider}}),
        ".pi/agent/settings.json": json.dumps({"compaction": {"keepRecentTokens": 10}}),
    }
    env = {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}
    return Driver("pi", ["--approve", "--provider", "mock", "--model", "m", "-p"], ["--continue"], files, env)


def opencode(url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {"m": {"limit": {"context": 200_000, "output": 4000}}},
    }
    files = {
        ".config/opencode/opencode.json": json.dumps({"model": "mock/m", "provider": {"mock": provider}})
    }
    quiet = [
        f"OPENCODE_DISABLE_{name}"
        for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    ]
    env = dict.fromkeys(quiet, "1") | {"npm_config_offline": "true"}
    args = ["run", "--title", "t"]
    return Driver("opencode", args, ["--continue"], files, env, "opencode-ai/bin/opencode.exe")


def opencode_2(url):
    # Without --standalone it leaves a server running in the background.
    args = ["run", "--standalone", "--title", "t"]
    return replace(opencode(url), args=args, program="@opencode/cli/bin/opencode.exe")


def gemini_cli(url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
    }
    env = {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    args = ["--allowed-mcp-server-names", "agent-hooks", "-m", "gemini-2.5-pro"]
    return Driver(
        "gemini", args, ["--resume", "latest"], {".gemini/settings.json": json.dumps(settings)}, env
    )


def copilot_cli(url):
    env = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "m",
    }
    args = ["--no-auto-update", "-p"]
    files = {".copilot/config.json": json.dumps({"trustedFolders": ["PROJECT"]})}
    return Driver("copilot", args, ["--continue"], files, env)


def on_default_model(driver):
    """The same driver with no model named. pi, opencode and Copilot CLI have no default for a provider of your own."""
    pinned = ("--model=claude-opus-5-6", "-m", "gemini-2.5-pro")
    files = {name: text.replace('model = "gpt-5.5"\n', "") for name, text in driver.files.items()}
    return replace(driver, args=[word for word in driver.args if word not in pinned], files=files)


def subagent_call(name, brief):
    """The tool and arguments that start a subagent in this driver's agent, or None if it has no subagents."""
    task = {"description": "Look", "prompt": brief}
    return {
        "claude-code": ("Agent", task | {"subagent_type": "Explore", "run_in_background": False}),
        "codex": ("spawn_agent", {"message": brief}),
        "opencode": ("task", task | {"subagent_type": "explore"}),
        "opencode-2": ("subagent", task | {"agent": "explore"}),
        "gemini-cli": ("invoke_agent", {"agent_name": "generalist", "prompt": brief}),
        "copilot-cli": ("task", task | {"agent_type": "explore", "name": "look"}),
    }.get(name)


DRIVERS = {
    "claude-code": claude_code,
    "codex": codex,
    "pi": pi,
    "opencode": opencode,
    "opencode-2": opencode_2,
    "gemini-cli": gemini_cli,
    "copilot-cli": copilot_cli,
}
