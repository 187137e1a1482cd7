"""Answering a host's first few messages before the SDK is loaded.

The SDK takes a second to import. Codex sends its first request without any tool that is not listed within one, and
other hosts make the user wait. So the handshake and the list are answered here, and then replayed to the SDK.
"""

import json
from typing import Any

from agent_hooks._base.version import __version__
from agent_hooks._install.program import NAME
from agent_hooks._serve.mcp.toolbox import Toolbox
from agent_hooks._serve.mcp.wire import Wire, parse_line

REPLAYED = "agent-hooks/replayed"
"""The id of a request that has had its answer."""
CHECK_PROMPT = {"name": NAME, "description": "Have the agent check the setup of agent-hooks."}
"""Gemini CLI drops and reports a server that offers nothing, as ours does with hooks off. Only users see a prompt."""
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


def answer_opening(wire: Wire, toolbox: Toolbox) -> list[str] | None:
    """The lines that the SDK must hear first. None means that the host left before the SDK was needed."""
    heard: list[str] = []
    while line := wire.read_line():
        match parse_line(line):
            case {"method": "server/discover", "id": number}:  # hosts then fall back to `initialize`
                wire.send(id=number, error={"code": -32601, "message": "Method not found"})
            case {
                "method": "initialize",
                "id": number,
                "params": {"protocolVersion": version},
            } as message if version in _VERSIONS and not heard:
                server = {"name": NAME, "version": __version__}
                offer: dict[str, Any] = {"tools": {"listChanged": True}} | (
                    {"prompts": {}} if "gemini-cli" in line else {}
                )
                wire.send(
                    id=number,
                    result={"protocolVersion": version, "capabilities": offer, "serverInfo": server},
                )
                toolbox.on_change = lambda: wire.send(method="notifications/tools/list_changed")
                heard.append(json.dumps({**message, "id": REPLAYED}))
            case {"method": "notifications/initialized"} if heard:
                heard.append(line)
            case {"method": "prompts/list", "id": number} if heard:
                wire.send(id=number, result={"prompts": [CHECK_PROMPT]})
            case {"method": "tools/list", "id": number} if heard:
                wire.send(id=number, result={"tools": (tools := toolbox.describe())})
                toolbox.watch(tools)
                if tools:
                    return heard
            case _:
                return [*heard, line]
    return None
