"""Putting failed calls to the hooks without holding up any other stream."""

import asyncio
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

from agent_hooks._base.faults import log_fault
from agent_hooks._live.current import LiveHooks
from agent_hooks._live.forms import Api, Reply, reword
from agent_hooks._live.recovery import Recovery
from agent_hooks.plugin import Failure

DECIDE_SECONDS = 15
_SESSION_HEADERS = (
    "x-claude-code-session-id",
    "x-claude-code-agent-id",
    "session-id",
    "session_id",
    "thread-id",
)


class ModelRequest(NamedTuple):
    """A request to a model."""

    api: Api
    headers: Mapping[str, str]
    body: bytes

    def keys(self) -> tuple[str, str]:
        """What tells this request from others, and its conversation from others."""
        conversation = " ".join(self.headers.get(name, "") for name in _SESSION_HEADERS)
        return f"{conversation} {len(self.body)} {zlib.crc32(self.body)}", conversation


class ErrorHandler:
    """Hooks run on one thread, in the order of events, which also guards the tally."""

    def __init__(self, live: LiveHooks) -> None:
        self._recovery = Recovery(live.current)
        self._thread = ThreadPoolExecutor(1)

    @property
    def awaits_outcome(self) -> bool:
        return bool(self._recovery.tally)

    async def failed(self, call: ModelRequest, failure: Failure) -> Reply | None:
        """The reply to send instead, or None."""
        try:
            deciding = asyncio.wrap_future(self._thread.submit(self._decide, call, failure))
            return await asyncio.wait_for(deciding, DECIDE_SECONDS)
        except TimeoutError:
            log_fault("gateway", f"no hook decided within {DECIDE_SECONDS} seconds")
            return None

    def succeeded(self, call: ModelRequest) -> None:
        self._thread.submit(lambda: self._recovery.succeeded(*call.keys()))

    def finish(self, seconds: float) -> None:
        """Let the last outcomes be recorded."""
        wait([self._thread.submit(lambda: None)], seconds)

    def _decide(self, call: ModelRequest, failure: Failure) -> Reply | None:
        try:
            decision = self._recovery.failed(failure, *call.keys(), can_shrink=call.api.overflow is not None)
            return reword(call.api, failure, decision) if decision else None
        except (Exception, SystemExit) as error:
            log_fault("gateway", error)
            return None
