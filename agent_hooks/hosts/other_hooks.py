"""Finding the user's other hooks, for the events of which a host keeps only one reply.

Copilot CLI does that with both of its prompt events. Claude Code and Gemini CLI do it when hooks rewrite a tool call,
as ours does to add text to a subagent's task. The other replies are dropped without a word, so we give way.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from agent_hooks.hosts.host import folder_from
from agent_hooks.install.program import hook_program

SUBMITTED, TRANSFORMED = "UserPromptSubmit", "userPromptTransformed"
"""Copilot CLI's two events for a prompt, in order."""
_MAX_BYTES = 5_000_000
_MAX_JSON5_CHARS = 20_000


class Listeners(NamedTuple):
    """The files that have a hook for one event."""

    ours: list[Path]
    others: list[Path]


def copilot_listeners(event: str, root: Path) -> Listeners:
    plugins = (f"installed-plugins/*/*/{folder}*.json" for folder in ("", "*/", ".github/*/"))
    in_home = ("hooks/**/*.json", "settings.json", "config.json", "extensions/*/extension.*", *plugins)
    in_github = ("hooks/**/*.json", "copilot/settings*.json", "extensions/*/extension.*")
    files = [
        *_matching(folder_from("COPILOT_HOME", ".copilot"), *in_home),
        *_matching(root / ".github", *in_github),
        *_matching(root / ".claude", "settings*.json"),
    ]
    return _listeners(files, event)


def copilot_event_to_answer(root: Path) -> str | None:
    """The prompt event that no other hook answers, or None if there is none.

    The later one is preferred, since few tools use it. Its prompt already has the text from the earlier one, even
    that of a hook in a file that we do not know of.
    """
    later = copilot_listeners(TRANSFORMED, root)
    if later.ours and not later.others:
        return TRANSFORMED
    return None if copilot_listeners(SUBMITTED, root).others else SUBMITTED


def claude_code_subagent_hooks(root: Path) -> list[Path]:
    """The files of other hooks that may rewrite the call that starts a subagent."""
    home = folder_from("CLAUDE_CONFIG_DIR", ".claude")
    files = [
        *_matching(home, "settings*.json", "plugins/cache/*/*/*/hooks/hooks.json"),
        *_matching(root / ".claude", "settings*.json"),
    ]
    return _listeners(files, "PreToolUse", "Agent", "Task").others


def gemini_cli_subagent_hooks(root: Path) -> list[Path]:
    """The files of other hooks that may rewrite the call that starts a subagent."""
    home = folder_from("GEMINI_CLI_HOME", "") / ".gemini"
    files = [
        *_matching(home, "settings.json", "extensions/*/hooks/hooks.json"),
        root / ".gemini/settings.json",
    ]
    return _listeners(files, "BeforeTool", "invoke_agent").others


def _matching(folder: Path, *patterns: str) -> Iterator[Path]:
    with suppress(OSError):
        yield from (path for pattern in patterns for path in folder.glob(pattern))


def _listeners(files: Iterable[Path], event: str, *tools: str) -> Listeners:
    """A file that names the event and cannot be parsed, such as a script, counts as having another hook."""
    found = Listeners([], [])
    for path in files:
        text = ""
        with suppress(OSError):
            if path.is_file() and path.stat().st_size < _MAX_BYTES:
                text = path.read_text("utf-8-sig", errors="replace")
        if event.lower() in text.lower():  # Copilot CLI has two spellings of an event, and this is in both
            try:
                handlers = _handlers(_parse(text)["hooks"], event, tools)
                is_ours = {any(map(hook_program, handler.values())) for handler in handlers}
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                is_ours = {False}
            for each in is_ours:
                (found.ours if each else found.others).append(path)
    return found


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        if len(text) > _MAX_JSON5_CHARS:
            raise
        import json5  # slow, and needed only for a file with comments

        return json5.loads(text)


def _handlers(hooks: dict[str, Any], event: str, tools: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    for name, entries in hooks.items():
        for entry in entries if event.lower() in name.lower() else ():
            matcher = entry.get("matcher") or "*"
            if not tools or _may_match(matcher, tools):
                yield from entry.get("hooks", [entry])


def _may_match(matcher: str, tools: tuple[str, ...]) -> bool:
    """A matcher is a regular expression. It is never run, since one from a cloned repository might not finish."""
    names = [re.match(r"[(^]*([\w-]*)", each) for each in matcher.split("|")]
    return any(name and name[1].lower() in tool.lower() for name in names for tool in tools)
