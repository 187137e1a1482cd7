"""The MCP server: the active hooks' tools, over standard input and output.

It does not use the official SDK, which takes a second to import: Codex leaves out of its first request any tool that
is not listed by then. The tests drive it with the official client.
"""

import faulthandler
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import NoReturn

from agent_hooks.base.errors import InputError
from agent_hooks.base.process import collect_garbage_rarely
from agent_hooks.base.repo import find_repo
from agent_hooks.serve.mcp.server import Server
from agent_hooks.serve.mcp.toolbox import Toolbox
from agent_hooks.serve.mcp.wire import Wire

_STUCK_CPU_SECONDS = 10
_HEARTBEAT_SECONDS = 0.5


def serve_mcp(repo: Path | None = None) -> NoReturn:
    """Serve until standard input closes."""
    collect_garbage_rarely()
    wire = Wire()
    server = Server(wire, Toolbox(find_repo(repo)))
    _exit_if_stuck()
    status = 0
    try:
        for message in wire.messages():
            server.receive(message)
        server.finish()
    except InputError as error:
        print(f"agent-hooks mcp: {error}", file=sys.stderr, flush=True)
        status = 2
    except KeyboardInterrupt:
        status = 130
    os._exit(status)  # without waiting for a thread that builds an index: caches survive that


def _exit_if_stuck() -> None:
    """Have the kernel end this process if one call into C, such as a regular expression, never returns.

    Such a call holds the interpreter's lock, so no thread could see that the input has closed. The timer counts
    CPU time, so a suspended agent or a sleeping laptop does not set it off.
    """
    if sys.platform == "win32":
        return
    faulthandler.register(signal.SIGVTALRM, chain=True)  # the host's log then shows where it stuck
    limit = _STUCK_CPU_SECONDS + _HEARTBEAT_SECONDS * (os.cpu_count() or 1)

    def keep_postponing() -> None:
        while True:
            signal.setitimer(signal.ITIMER_VIRTUAL, limit)
            time.sleep(_HEARTBEAT_SECONDS)

    threading.Thread(target=keep_postponing, daemon=True).start()
