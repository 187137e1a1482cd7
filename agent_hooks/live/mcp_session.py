"""Telling an MCP server which session its agent is in, so that a held-out tool is not offered there.

Claude Code gives its server a session id at the start, but `--continue`, `/resume` and `/clear` then change it.
Only the hook command hears of that. The two processes find each other by the id of the agent's process.
"""

import os
import time
from contextlib import suppress

from agent_hooks.base.dirs import state_path
from replay_corpus.base.folders import private_dir

_POLL_SECONDS = 0.1
_WAIT_SECONDS = 1.5


def announce_session(process: str, session: str) -> None:
    """From the hook command: name the session, and wait briefly until the agent has that session's tools."""
    served, wanted = _files(process)
    if _read(served) in (None, session) or _read(wanted) == session:
        return
    from pathlib import Path

    from agent_hooks.base.files import write_atomic

    with suppress(OSError):
        write_atomic(Path(wanted), session.encode(errors="replace"))
        end = time.monotonic() + _WAIT_SECONDS
        while _read(served) != session and time.monotonic() < end:
            time.sleep(_POLL_SECONDS / 2)


class Follower:
    """The MCP server's side. In a host that gives no session id, the session is always ""."""

    def __init__(self) -> None:
        self._served, self._wanted = _files(str(os.getppid()))
        self._first = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
        self._confirmed = ""
        for file in (self._served, self._wanted):  # left by an earlier process with the same id
            with suppress(OSError):
                os.unlink(file)

    def session(self) -> str:
        return self._first and (_read(self._wanted) or self._first)

    def wait_for_change(self, session: str, seconds: float) -> None:
        """Sleep for `seconds`, or until the agent has left `session`."""
        end = time.monotonic() + seconds
        while self.session() == session and time.monotonic() < end:
            time.sleep(_POLL_SECONDS if self._confirmed else seconds)

    def confirm(self, session: str) -> None:
        """Record that the agent has this session's tools. The hook command waits only once this has been called."""
        if session != self._confirmed:
            self._confirmed = session
            with suppress(OSError):
                private_dir(os.path.dirname(self._served))
                with open(self._served, "w", encoding="utf-8", errors="replace") as file:
                    file.write(session)


def _files(process: str) -> tuple[str, str]:
    stem = state_path("sessions", f"process.{int(process) if process.isdecimal() else 0}")
    return f"{stem}.served", f"{stem}.wanted"


def _read(path: str) -> str | None:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return None
