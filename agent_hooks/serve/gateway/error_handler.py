"""Asking the hooks about failed calls, without holding up any other stream."""

import asyncio
import json
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

from agent_hooks.base.faults import log_fault
from agent_hooks.live.error_responses import Client, Rewrite
from agent_hooks.live.recovery import Recovery
from agent_hooks.live.reloading import LiveHooks
from agent_hooks.plugin import Failure
from replay_corpus.base.deadline import Deadline

_SESSION_HEADERS = ("x-claude-code-session-id", "session-id", "session_id")
_THREAD_HEADERS = ("x-claude-code-agent-id", "thread-id")


class ModelRequest(NamedTuple):
    """A request to a model."""

    client: Client
    headers: Mapping[str, str]
    body: bytes

    @property
    def session(self) -> str:
        """The session id that the host's hooks and logs have too. Gemini CLI and Copilot CLI send none."""
        return next(filter(None, map(self.headers.get, _SESSION_HEADERS)), "")

    def is_first_exchange(self) -> bool:
        """Whether the model has not answered yet in this conversation, so that there is nothing to compact."""
        try:
            return all(message["role"] != "assistant" for message in json.loads(self.body)["messages"])
        except (ValueError, RecursionError, LookupError, TypeError):
            return False

    def keys(self) -> tuple[str, str]:
        """A key for this request, and one for its conversation."""
        conversation = " ".join([self.session, *(self.headers.get(name, "") for name in _THREAD_HEADERS)])
        return f"{conversation} {len(self.body)} {zlib.crc32(self.body)}", conversation


class ErrorHandler:
    """Runs the hooks on one thread, in the order of events, so that the retry counts need no lock."""

    def __init__(self, live: LiveHooks) -> None:
        self._recovery = Recovery(live.current)
        self._thread = ThreadPoolExecutor(1)

    @property
    def awaits_outcome(self) -> bool:
        return bool(self._recovery.tally)

    async def failed(self, call: ModelRequest, failure: Failure, deadline: Deadline) -> Rewrite | None:
        """What to change in the response, or None. No hook is waited for past the deadline."""
        try:
            deciding = asyncio.wrap_future(self._thread.submit(self._decide, call, failure))
            return await asyncio.wait_for(deciding, deadline.left())
        except TimeoutError:
            log_fault("gateway", "no hook decided in time, so the error passed as it was")
            return None

    def succeeded(self, call: ModelRequest) -> None:
        self._thread.submit(lambda: self._recovery.succeeded(*call.keys(), session=call.session))

    def finish(self, seconds: float) -> None:
        """Wait up to `seconds` for the last outcomes to be recorded."""
        wait([self._thread.submit(lambda: None)], seconds)

    def _decide(self, call: ModelRequest, failure: Failure) -> Rewrite | None:
        try:
            # Claude Code shows a text of its own for an overflow that it cannot compact, and not the provider's.
            can_shrink = not (call.client.compacts_once and call.is_first_exchange())
            decision = self._recovery.failed(
                failure, call.client, *call.keys(), session=call.session, can_shrink=can_shrink
            )
            return call.client.rewrite(failure, decision) if decision else None
        except (Exception, SystemExit) as error:
            log_fault("gateway", error)
            return None
