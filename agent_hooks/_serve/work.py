"""Running plugins for a hook, where nothing that they print, raise or fail to finish can reach the agent."""

import gc
import json
import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from agent_hooks._base.faults import log_fault
from agent_hooks._gate.gate import Gate
from agent_hooks._hosts.host import Host
from agent_hooks._install.program import HOOK_SECONDS
from agent_hooks._serve.pace import stretched

GRACE_SECONDS = 1.5
"""How long the watchdog waits past the deadline that plugins are asked to keep, on an idle machine."""
_LAST_SECONDS = HOOK_SECONDS - 2  # the host must not be the one to give up
_CUT = "\n[cut to fit]"


def context(host: Host, gate: Gate, prompt: str, started: float) -> str:
    deadline = started + gate.config.table("limits")["deadline"]

    def work() -> str:
        from agent_hooks._live.hooks import Hooks

        return fit(Hooks(gate)._context_by(prompt, deadline), host)

    def tidy() -> None:
        from agent_hooks._base.caches import prune_caches_if_due

        prune_caches_if_due(gate.config.table("limits")["cache_mb"])

    end = min(max(deadline, time.monotonic()) + stretched(GRACE_SECONDS), started + _LAST_SECONDS)
    return str(watched(f"hook {host.name}", work, end, tidy) or "")


def recover(host: Host, gate: Gate, event: Mapping[str, Any], started: float) -> dict[str, Any]:
    """The reply to a shim's report of a model call. The shim keeps `memo`, and reports successes while it has one."""

    def work() -> dict[str, Any]:
        import msgspec

        from agent_hooks._live.hooks import Hooks
        from agent_hooks._live.recovery import Recovery, RetryCounts

        hooks = Hooks(gate)
        recovery = Recovery(lambda: hooks, msgspec.convert(event.get("memo") or {}, RetryCounts))
        reply = host.recover(recovery, event) if host.recover else {}
        return reply | ({"memo": msgspec.to_builtins(recovery.tally)} if recovery.tally else {})

    # The turn is lost without an answer, so this is worth a longer wait than context is.
    return dict(watched(f"hook {host.name}", work, started + HOOK_SECONDS / 2) or {})


def fit(text: str, host: Host) -> str:
    """Cut at the end of a line, since past its cap a host drops far more than the excess."""
    text = text.encode(errors="replace").decode()
    if host.measure(text) <= host.cap:
        return text
    room = host.cap - host.measure(_CUT)
    text = text[:room]
    while (excess := host.measure(text) - room) > 0:
        text = text[: -max(1, excess // 4)]
    return (text.rpartition("\n")[0] or text) + _CUT


def watched(
    where: str, work: Callable[[], Any], deadline: float, afterwards: Callable[[], None] = lambda: None
) -> Any:
    """What `work` returns by the deadline, as JSON data. Otherwise a fault is logged, and the result is None.

    It runs in a child process, which may crash or hang in native code, and which does `afterwards` with nobody
    waiting. Where there is no fork, a thread must do.
    """
    results: queue.SimpleQueue[str] = queue.SimpleQueue()
    child = 0
    source: Callable[[], str]
    if hasattr(os, "fork"):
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
    threading.Thread(target=lambda: results.put(source()), daemon=True).start()
    try:
        return json.loads(results.get(timeout=max(deadline - time.monotonic(), GRACE_SECONDS)))
    except queue.Empty:
        if child:
            os.kill(child, signal.SIGKILL)
        log_fault(where, "a hook passed its deadline, and was stopped")
    except ValueError:
        log_fault(where, "a hook crashed its process")
    return None


def _attempt(where: str, work: Callable[[], Any]) -> str:
    gc.enable()
    try:
        return json.dumps(work()) + "\n"
    except BaseException as error:  # such as a plugin's `sys.exit`
        log_fault(where, error)
        return "null\n"
