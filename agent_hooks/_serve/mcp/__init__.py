"""The MCP server: the active hooks' tools, over standard input and output."""

import os
from pathlib import Path
from typing import NoReturn

from agent_hooks._base.repo import find_repo
from agent_hooks._serve.mcp.opening import answer_opening
from agent_hooks._serve.mcp.toolbox import Toolbox
from agent_hooks._serve.mcp.wire import Wire


def serve_mcp(repo: Path | None = None) -> NoReturn:
    """Until the host has closed standard input, and has had its answers."""
    wire, toolbox = Wire(), Toolbox(find_repo(repo))
    if (heard := answer_opening(wire, toolbox)) is not None:
        import asyncio

        from agent_hooks._serve.mcp.server import serve_rest

        asyncio.run(serve_rest(wire, toolbox, heard))
    os._exit(0)  # at once, though an index may be half built: caches survive that
