"""`agent-hooks hook HOST`: an event in, a reply out, and exit 0 whatever happens.

Most events need no reply, and the user waits for each. So this module imports only what it takes to find that out.
"""

import gc
import json
import os
import sys
import time

from agent_hooks.hosts import NAMES, find_host
from agent_hooks.live.heartbeat import note_call
from agent_hooks.live.sessions import SessionState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_hooks.gate.gate import Gate
    from agent_hooks.hosts.events import HostEvent, Json

MAX_EVENT_BYTES = 64_000_000
_STARTED = time.monotonic() - time.process_time()
"""When this process began, by `time.monotonic`. Deadlines count from here."""


def serve_hook(host: str) -> int:
    gc.disable()  # with the freeze below, this saves a tenth of the run time
    try:
        if host not in NAMES:
            find_host(host)  # raises an error that lists the hosts
        data = _read_json()
        with open(_take_stdout(), "w") as output:
            if reply := _answer(host, data):
                output.write(json.dumps(reply) + "\n")
    except BaseException as error:  # a plugin may even exit as it is imported
        from agent_hooks.base.faults import log_fault

        log_fault(f"hook {host}", error)
    gc.freeze()
    return 0


def _answer(host: str, data: "Json") -> "Json":
    module = "shims" if host in ("pi", "opencode") else host.replace("-", "_")
    protocol = __import__(f"agent_hooks.hosts.events.{module}", fromlist=["decode"])
    event: HostEvent | None = protocol.decode(data)
    if event is None:
        return {}
    note_call(host)
    if event.process:
        from agent_hooks.live.mcp_session import announce_session

        announce_session(event.process, event.session)
    state = SessionState(host, event.session, event.agent + event.summary)
    if not _needs_hooks(event, state) or not (gate := _open_gate(event.cwd)):
        return {}
    if hasattr(protocol, "may_answer") and not protocol.may_answer(data, gate.repo.root):
        return {}
    from agent_hooks.serve.delivery import Delivery

    delivery = Delivery(host, gate, event, _STARTED)
    if event.kind == "model_call":
        return delivery.recover(data)
    text = delivery.text(state)
    reply: Json = protocol.encode(data, text, "" if event.kind == "brief" else "\n".join(gate.take_notices()))
    return reply | delivery.compaction() if module == "shims" else reply


def _needs_hooks(event: "HostEvent", state: SessionState) -> bool:
    """Update the session's state, and return whether the hooks must see the event. Reads no config."""
    if event.kind == "clear":
        state.forget()
    if event.history_lost and not state.is_claimed(event.kind, event.prompt + event.time):
        state.forget_text()
    if event.kind in ("prompt", "subagent") and not event.repeats_text and state.is_served():
        if state.is_blank():
            state.save(event.prompt)
        return False
    return event.kind not in ("start", "clear")


def _open_gate(cwd: str | None) -> "Gate | None":
    """The gate for the whole repository around the agent, or None if nothing can have been enabled."""
    from agent_hooks.base.dirs import config_file
    from agent_hooks.base.repo import find_repo

    repo = find_repo(cwd)._replace(folder="")
    files = (config_file(), repo.root / "agent-hooks.toml")
    if not any(map(os.path.exists, files)) and not any(
        name.startswith("AGENT_HOOKS_") for name in os.environ
    ):
        return None
    from agent_hooks.gate.catalog import cached_catalog
    from agent_hooks.gate.gate import Gate

    if (catalog := cached_catalog()) is None:
        from agent_hooks.serve.watchdog import scan_plugins

        catalog = scan_plugins()
    return None if catalog is None else Gate(repo, catalog=catalog)


def _take_stdout() -> int:
    """A private copy of standard output, which neither a plugin nor a process that it leaves behind can write to."""
    output, null = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 1)
    if not os.isatty(2):
        os.dup2(null, 2)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: os.dup2(null, output, inheritable=False))
    return output


def _read_json() -> "Json":
    raw = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(raw) > MAX_EVENT_BYTES:
        raise ValueError(f"the event is larger than the limit of {MAX_EVENT_BYTES:,} bytes")
    data = json.loads(raw.decode(json.detect_encoding(raw), errors="replace"))
    if not isinstance(data, dict):
        raise ValueError("the event is not a JSON object")
    return data
