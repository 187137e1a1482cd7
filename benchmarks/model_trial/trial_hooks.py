"""The hooks' text and tools for a model that has only a shell. Both come from the code that runs inside an agent."""

import argparse
import importlib
import sys
from pathlib import Path
from typing import Any

from agent_hooks import InputError
from agent_hooks.plugin import Event, Hook, Runtime, Tool

# By the type of a tool's argument: how its value is shown in the help, and how it is parsed.
_VALUES = {"string": "TEXT", "integer": "N", "boolean": "", "array": "TEXT (may be repeated)"}
_OPTIONS: dict[str, dict[str, Any]] = {
    "string": {},
    "integer": {"type": int},
    "boolean": {"action": "store_true"},
    "array": {"action": "extend", "nargs": "+"},
}


def load_hook(name: str) -> Hook:
    return next(hook for hook in importlib.import_module(f"{name}._plugin").hooks() if hook.name == name)


def hook_output(name: str, checkout: Path, prompt: str) -> tuple[str, list[Tool]]:
    """The hook's text for the prompt, and its tools. Its caches are filled first, as a running server's would be."""
    hook, runtime = load_hook(name), Runtime.open(checkout)
    hook.warm(runtime)
    return hook.on_event(runtime, Event("prompt", "trial", prompt)) or "", list(hook.tools(runtime))


def describe(tool: Tool) -> str:
    """The tool's own description and arguments, as the help of a command."""
    lines = [f"{tool.name}: {tool.description}"]
    for name, schema in tool.schema["properties"].items():
        value = _VALUES[schema["type"]]
        lines.append(f"  --{name} {value}  {schema.get('description', '')}".rstrip())
    return "\n".join(lines)


def call_tool(hook: str, name: str, checkout: Path, words: list[str]) -> None:
    tool = next(tool for tool in load_hook(hook).tools(Runtime.open(checkout)) if tool.name == name)
    parser = argparse.ArgumentParser(name, argument_default=argparse.SUPPRESS)
    for key, schema in tool.schema["properties"].items():
        parser.add_argument(f"--{key}", **_OPTIONS[schema["type"]])
    try:
        print(tool.call(**vars(parser.parse_args(words))))
    except InputError as error:
        sys.exit(str(error))
