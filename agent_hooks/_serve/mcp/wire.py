"""Standard input and output, taken for the protocol alone."""

import json
import os
import threading
from typing import Any


class Wire:
    """What a plugin prints goes to standard error."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), encoding="utf-8-sig", errors="replace")
        self._output = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
        self._lock = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def read_line(self) -> str:
        return self._input.readline()

    def write_line(self, line: str) -> None:
        with self._lock:
            try:
                self._output.write(line)
                self._output.flush()
            except BrokenPipeError:  # the host has gone
                os._exit(0)

    def send(self, **message: Any) -> None:
        self.write_line(json.dumps({"jsonrpc": "2.0", **message}) + "\n")


def parse_line(line: str) -> Any:
    """The message, or None if it is not JSON."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
