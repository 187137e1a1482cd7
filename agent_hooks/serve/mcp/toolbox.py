"""The tools that the gate and the holdouts allow at this moment."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from agent_hooks.base.errors import InputError, nearest
from agent_hooks.base.faults import log_fault
from agent_hooks.base.repo import Repo
from agent_hooks.live.holdout import held_out
from agent_hooks.live.hooks import Hooks
from agent_hooks.live.mcp_session import Follower
from agent_hooks.live.reloading import LiveHooks
from agent_hooks.live.usage import UsageRecord
from agent_hooks.plugin import Tool
from agent_hooks.serve.mcp.wire import BadParams

_CONFIG_POLL_SECONDS = 2
_REWARM_SECONDS = 600
# Codex refuses a tool that does not say that it only reads.
_READ_ONLY = {"readOnlyHint": True, "destructiveHint": False}


class _SessionTools(NamedTuple):
    """The tools of some hooks in one session."""

    hooks: Hooks | None
    session: str
    tools: dict[str, Tool]


class Toolbox:
    def __init__(self, repo: Repo) -> None:
        self._live = LiveHooks(repo, lambda entry: "decide" not in entry.offers)
        self._repo = repo
        self._follower = Follower()
        self._offer = _SessionTools(None, "", {})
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
        """The text for the model, and whether it is an error. Raises `BadParams` if there is no such tool."""
        import jsonschema

        tools = self._tools()
        if name not in tools:
            raise BadParams(f"no active hook offers the tool {name[:100]!r}{nearest(name, tools)}")
        try:
            schema = {"additionalProperties": False, **tools[name].schema}
            jsonschema.validators.validator_for(schema)(schema).validate(arguments)
            return tools[name].call(**arguments).encode(errors="replace").decode(), False
        except jsonschema.ValidationError as error:
            return f"bad arguments: {error.message[:500]}", True
        except InputError as error:
            return str(error), True
        except (Exception, SystemExit) as error:
            log_fault(f"tool {name}", error)
            return f"{name} failed, so search in another way. `agent-hooks doctor` shows the cause.", True

    def watch(self, listed: list[dict[str, Any]]) -> None:
        """Start a thread that keeps the caches warm, and calls `on_change` when the tools differ from `listed`."""
        self._confirm_session()
        if not self._watching:
            self._watching = True
            threading.Thread(target=self._watch, args=[listed], daemon=True).start()

    def _tools(self) -> dict[str, Tool]:
        hooks, session = self._live.current(), self._follower.session()
        if (hooks, session) != self._offer[:2]:
            record = UsageRecord(self._repo, session)
            tools = hooks._in_session(record, held_out(hooks.gate, record)).tools()
            self._offer = _SessionTools(hooks, session, {tool.name: tool for tool in tools})
        return self._offer.tools

    def _confirm_session(self) -> None:
        """Confirm the session only if a tool has a holdout, since the hook command waits for each later change."""
        hooks, session, _ = self._offer
        if hooks and any(
            hooks.gate.holdout(hook.name) for hook in hooks.gate.hooks if "tools" in hook.offers
        ):
            self._follower.confirm(session)

    def _watch(self, listed: list[dict[str, Any]]) -> None:
        warmed, due = None, 0.0
        while True:
            hooks = self._offer.hooks
            if (hooks is not warmed or time.monotonic() > due) and self._live.warm():
                warmed, due = hooks, time.monotonic() + _REWARM_SECONDS
            self._follower.wait_for_change(self._offer.session, _CONFIG_POLL_SECONDS)
            if (tools := self.describe()) != listed:
                listed = tools
                self.on_change()  # the host then lists the tools, and that confirms the session
            else:
                self._confirm_session()
