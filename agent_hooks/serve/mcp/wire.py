"""JSON-RPC over standard input and output, one message a line."""

import json
import os
import re
import threading
from collections.abc import Iterator
from typing import Any

from agent_hooks.base.errors import InputError

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND = -32700, -32600, -32601
INVALID_PARAMS, INTERNAL_ERROR, UNSUPPORTED_VERSION = -32602, -32603, -32022
MAX_MESSAGE_BYTES = 4 * 2**20
_MAX_SKIPPED_BYTES = 512 * 2**20
_LEADING_ID = re.compile(rb'[^{]*\{[^{]*?"id"\s*:\s*(0|[1-9]\d{0,17}|"[\w.:-]*")\s*,')

RequestId = str | int
Json = dict[str, Any]


class BadParams(Exception):
    """A request's parameters are not what its method takes."""


def error_response(request_id: RequestId | None, code: int, message: str, **more: Any) -> Json:
    return {"id": request_id, "error": {"code": code, "message": message, **more}}


class Batch:
    """Collects the responses to a batch of `size` messages, and sends them together."""

    def __init__(self, wire: "Wire", size: int) -> None:
        self._wire = wire
        self._waiting = size
        self._responses: list[Json] = []
        self._lock = threading.Lock()

    def add(self, response: Json | None) -> None:
        """Call once for each message, with None if it gets no response."""
        with self._lock:
            self._responses += [response] if response else []
            self._waiting -= 1
            if not self._waiting and self._responses:
                self._wire.send_batch(self._responses)


class Wire:
    """Takes standard input and output for itself. What a plugin prints then goes to standard error."""

    def __init__(self) -> None:
        self.allows_null_id = False
        """Whether an error that answers no readable request has `"id": null`, or no id at all."""
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def messages(self) -> Iterator[Any]:
        """Each line's JSON, until the input closes. A line that is too long, or is not JSON, is refused here."""
        while line := self._read_line():
            if len(line) > MAX_MESSAGE_BYTES:
                self._refuse_long(line)
            elif text := line.decode("utf-8-sig", errors="replace").strip():
                try:
                    yield json.loads(text)
                except (ValueError, RecursionError):
                    self.send(**error_response(None, PARSE_ERROR, "the message is not JSON"))

    def send(self, **message: Any) -> None:
        self._write(self._complete(message))

    def send_batch(self, messages: list[Json]) -> None:
        self._write(list(map(self._complete, messages)))

    def _complete(self, message: Json) -> Json:
        if message.get("id", "") is None and not self.allows_null_id:
            message = {name: value for name, value in message.items() if name != "id"}
        return {"jsonrpc": "2.0", **message}

    def _write(self, message: Json | list[Json]) -> None:
        line = json.dumps(message).encode() + b"\n"
        with self._lock:
            try:
                self._output.write(line)
                self._output.flush()
            except OSError:  # the host has gone
                os._exit(0)

    def _read_line(self) -> bytes:
        try:
            return self._input.readline(MAX_MESSAGE_BYTES + 1)
        except ConnectionError:  # some hosts connect through a socket
            return b""

    def _refuse_long(self, start: bytes) -> None:
        """Answer at once, and then skip the rest of the line."""
        reason = f"the message is longer than the limit of {MAX_MESSAGE_BYTES // 2**20} MB"
        found = _LEADING_ID.match(start[:1000])
        self.send(**error_response(json.loads(found[1]) if found else None, INVALID_REQUEST, reason))
        part, skipped = start, 0
        while part and not part.endswith(b"\n"):
            if (skipped := skipped + len(part)) > _MAX_SKIPPED_BYTES:
                raise InputError(f"{reason}, and does not end")
            part = self._read_line()
