"""Running plugins so that an exception, a crash or a hang in one cannot reach the agent."""

import gc
import json
import os
import queue
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from agent_hooks.base.faults import log_fault
from agent_hooks.base.process import collect_garbage_rarely
from agent_hooks.gate.catalog import Catalog, catalog_from_rows, load_catalog

GRACE_SECONDS = 1.5
"""How long the watchdog waits past the deadline that plugins are asked to keep."""
_MAX_SLOWDOWN = 4
_SCAN_SECONDS = 10


def extra_grace(waited: float, worked: float) -> float:
    """Extra seconds to wait on a busy machine, where we got `worked` seconds of CPU time in `waited` seconds.

    A plugin checks its deadline only between steps, and each step is slowed down by the same factor.
    """
    slowdown = min(waited / max(worked, 0.001), _MAX_SLOWDOWN)
    return GRACE_SECONDS * max(slowdown - 1, 0)


def watched(
    where: str,
    work: Callable[[], Any],
    deadline: float,
    afterwards: Callable[[], None] = lambda: None,
    *,
    may_fork: bool = True,
) -> Any:
    """What `work` returns by the deadline, as JSON data. Otherwise a fault is logged, and the result is None.

    It runs in a child process, so a crash or a hang in native code is survived. The child then runs `afterwards`
    in the background. Where it cannot fork, `work` runs in a thread.
    """
    results: queue.SimpleQueue[str] = queue.SimpleQueue()
    child = 0
    source: Callable[[], str]
    if may_fork and hasattr(os, "fork"):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                with open(writing, "w") as pipe:
                    pipe.write(_attempt(where, work))
                afterwards()
            finally:
                os._exit(0)
        os.close(writing)
        source = os.fdopen(reading).readline
    else:
        source = partial(_attempt, where, work)
    reader = threading.Thread(target=lambda: results.put(source()), daemon=True)
    reader.start()
    try:
        result = results.get(timeout=max(deadline - time.monotonic(), 0) + GRACE_SECONDS)
        reader.join()  # a later fork must find no other thread
        return json.loads(result)
    except queue.Empty:
        if child:
            os.kill(child, signal.SIGKILL)
        log_fault(where, "a hook passed its deadline, and was stopped")
    except ValueError:
        log_fault(where, "a hook crashed its process")
    return None


def scan_plugins() -> Catalog | None:
    """Build the catalog by importing every plugin. None if that failed."""
    rows = watched(
        "plugins",
        lambda: [hook._asdict() for hook in load_catalog().values()],
        time.monotonic() + _SCAN_SECONDS,
    )
    return None if rows is None else catalog_from_rows(rows)


def _attempt(where: str, work: Callable[[], Any]) -> str:
    collect_garbage_rarely()
    gc.enable()
    try:
        return json.dumps(work()) + "\n"
    except BaseException as error:  # such as a plugin's `sys.exit`
        log_fault(where, error)
        return "null\n"
