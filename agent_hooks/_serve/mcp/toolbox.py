"""The tools that the gate allows at this moment."""

import threading
import time
from collections.abc import Callable
from typing import Any

from agent_hooks._base.errors import InputError
from agent_hooks._base.faults import log_fault
from agent_hooks._base.repo import Repo
from agent_hooks._gate.config import nearest
from agent_hooks._live.current import LiveHooks
from agent_hooks._live.hooks import Hooks
from agent_hooks.plugin import Tool

_POLL_SECONDS = 2
_REWARM_SECONDS = 600
# Codex refuses a tool that does not say that it only reads.
_READ_ONLY = {"readOnlyHint": True, "destructiveHint": False}


class Toolbox:
    def __init__(self, repo: Repo) -> None:
        self._live = LiveHooks(repo, lambda entry: "decide" not in entry.offers)
        self._offered: tuple[Hooks | None, dict[str, Tool]] = None, {}
        self._watching = False
        self.on_change: Callable[[], None] = lambda: None
        """Called, from another thread, when `enable` or `disable` has changed the tools."""

    def describe(self) -> list[dict[str, Any]]:
        """Each tool, as MCP lists it."""
        return [
            {
                "name": name,
                "description": tool.description,
                "inputSchema": dict(tool.schema),
                "annotations": _READ_ONLY,
            }
            for name, tool in self._tools().items()
        ]

    def call(self, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """The text for the model, and whether it is an error."""
        import jsonschema

        tools = self._tools()
        if name not in tools:
            return f"no active hook offers the tool {name!r}{nearest(name, tools)}", True
        try:
            jsonschema.validate(arguments, {"additionalProperties": False, **tools[name].schema})
            return tools[name].call(**arguments).encode(errors="replace").decode(), False
        except jsonschema.ValidationError as error:
            return f"bad arguments: {error.message[:500]}", True
        except InputError as error:
            return str(error), True
        except (Exception, SystemExit) as error:
            log_fault(f"tool {name}", error)
            return f"{name} failed, so search in another way. `agent-hooks doctor` shows the cause.", True

    def watch(self, listed: list[dict[str, Any]]) -> None:
        """From now on keep the caches warm, and tell of any change from the tools that the host has."""
        if not self._watching:
            self._watching = True
            threading.Thread(target=self._watch, args=[listed], daemon=True).start()

    def _tools(self) -> dict[str, Tool]:
        hooks = self._live.current()
        if hooks is not self._offered[0]:
            self._offered = hooks, {tool.name: tool for tool in hooks.tools()}
        return self._offered[1]

    def _watch(self, listed: list[dict[str, Any]]) -> None:
        warmed, due = None, 0.0
        while True:
            hooks = self._offered[0]
            if (hooks is not warmed or time.monotonic() > due) and self._live.warm():
                warmed, due = hooks, time.monotonic() + _REWARM_SECONDS
            time.sleep(_POLL_SECONDS)
            if (tools := self.describe()) != listed:
                listed = tools
                self.on_change()
