"""`agent-hooks hook HOST`: an event in, a reply out, and exit 0 whatever happens.

Most events need nothing. This module finds that out with the standard library, and imports late all that it can.
"""

import _thread
import gc
import json
import os
import sys

from agent_hooks._hosts import NAMES, find_host
from agent_hooks._hosts.gemini_log import last_compaction
from agent_hooks._live.sessions import SessionState
from agent_hooks._serve.pace import STARTED, stretched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agent_hooks._gate.gate import Gate

    Event = dict[str, Any]
    Reply = dict[str, Any]

MAX_EVENT_BYTES = 64_000_000
_LOADING_SECONDS, _MAX_LOADING_SECONDS = 5, 15
_PROMPTS = ("UserPromptSubmit", "BeforeAgent")


def serve_hook(host: str) -> int:
    gc.disable()  # with the freeze below, this spares a process that is about to end a tenth of its time
    try:
        if host not in NAMES:
            find_host(host)  # which says what is wrong
        event = _read_event()
        with open(_take_stdout(), "w") as output:
            if reply := _answer(host, event):
                output.write(json.dumps(reply) + "\n")
    except BaseException as error:  # a plugin may even exit as it is imported
        from agent_hooks._base.faults import log_fault

        log_fault(f"hook {host}", error)
    gc.freeze()
    return 0


def _take_stdout() -> int:
    """Keep the way to the host to ourselves. Neither a plugin's output nor a process that it leaves may have it."""
    output, null = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 1)
    if not os.isatty(2):
        os.dup2(null, 2)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: os.dup2(null, output, inheritable=False))
    return output


def _read_event() -> "Event":
    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(data) > MAX_EVENT_BYTES:
        raise ValueError(f"the event is larger than the limit of {MAX_EVENT_BYTES:,} bytes")
    event = json.loads(data.decode(json.detect_encoding(data), errors="replace"))
    if not isinstance(event, dict) or "hook_event_name" not in event:
        raise ValueError("the event is not a JSON object with a hook_event_name")
    return event


def _answer(host: str, event: "Event") -> "Reply":
    name = event["hook_event_name"]
    if name in _PROMPTS:
        return _on_prompt(host, event)
    if name == "SessionStart" and event.get("source") in ("compact", "fork", "clear"):
        return _on_start(host, event)
    if name == "SystemPrompt":
        return _on_system_prompt(host, event)
    if name == "ModelCall" and (gate := _gate(event)) and gate.active("decide"):
        from agent_hooks._serve.work import recover

        return recover(find_host(host), gate, event, STARTED)
    return {}


def _on_prompt(host: str, event: "Event") -> "Reply":
    """Context goes in with the first prompt that finds a hook active, and then stays in the history."""
    session, prompt = _session(host, event), str(event.get("prompt") or "")
    if host == "gemini-cli" and (summary := last_compaction(str(event.get("transcript_path")))):
        prompt = session.recall().get("prompt") or prompt
        session = _session(host, event, summary)  # what follows a summary is served as a session of its own
    if session.seen():
        if session.is_blank():
            session.remember(prompt)
        return {}
    if not (gate := _gate(event)):
        return {}
    text = ""
    if gate.active("context") and session.claim("prompt"):
        text = _context(host, gate, prompt)
        if text or not session.try_again():
            session.remember(prompt)
    return _command_reply(event, text, gate)


def _on_start(host: str, event: "Event") -> "Reply":
    """A resumed session still has its context, so `resume` needs nothing, even when Codex compacts at once."""
    session = _session(host, event)
    if event["source"] == "clear":
        session.forget()
        return {}
    if not (gate := _gate(event)):
        return {}
    text = ""
    if event["source"] == "fork":
        if gate.active("context"):  # so the history that it copied has the context already
            session.mark_served()
    elif not gate.active("context"):
        session.forget()  # the context went with the history, and is due if a hook is enabled again
    elif session.claim("compaction"):
        session.mark_served()
        if not (text := _context(host, gate, str(session.recall().get("prompt", "")))):
            session.try_again()
    return _command_reply(event, text, gate)


def _on_system_prompt(host: str, event: "Event") -> "Reply":
    """A shim rebuilds the system prompt each time. It gets the same text, which keeps the provider's cache warm."""
    if not (gate := _gate(event)):
        return {}
    text = ""
    if gate.active("context"):
        session = _session(host, event)
        if session.seen():
            text = session.recall().get("context", "")
        elif session.claim("prompt"):
            text = _context(host, gate, str(event.get("prompt") or ""))
            if text or not session.try_again():
                session.remember("", text)
    return {key: value for key, value in (("context", text), ("notice", _notice(gate))) if value}


def _command_reply(event: "Event", text: str, gate: "Gate") -> "Reply":
    reply: Reply = {}
    if text:
        reply["hookSpecificOutput"] = {"hookEventName": event["hook_event_name"], "additionalContext": text}
    if notice := _notice(gate):
        reply["systemMessage"] = notice
    return reply


def _notice(gate: "Gate") -> str:
    return "\n".join(gate.take_notices())


def _session(host: str, event: "Event", part: str = "") -> SessionState:
    identity = event.get("session_id") or event.get("transcript_path")
    if not identity:
        raise ValueError("the event has no session_id")
    return SessionState(host, f"s{identity}{part}")


def _gate(event: "Event") -> "Gate | None":
    """The gate for the whole repository around the agent, or None if nothing can have been enabled."""
    from agent_hooks._base.dirs import config_file
    from agent_hooks._base.repo import find_repo

    repo = find_repo(event.get("cwd"))._replace(folder="")
    files = (config_file(), repo.root / "agent-hooks.toml")
    if not any(map(os.path.exists, files)) and not any(
        name.startswith("AGENT_HOOKS_") for name in os.environ
    ):
        return None
    from agent_hooks._gate.gate import Gate

    # A cold catalog imports every plugin, before there is config to give a deadline. `threading` is slow to import.
    loading = _thread.allocate_lock()
    with loading:
        _thread.start_new_thread(_leave_unless_released, (loading,))
        return Gate(repo)


def _leave_unless_released(loading: _thread.LockType) -> None:
    seconds = min(stretched(_LOADING_SECONDS), _MAX_LOADING_SECONDS)
    if not loading.acquire(timeout=seconds):
        from agent_hooks._base.faults import log_fault

        log_fault("plugins", f"they took over {seconds:.0f} seconds to load")
        os._exit(0)


def _context(host: str, gate: "Gate", prompt: str) -> str:
    from agent_hooks._serve.work import context

    return context(find_host(host), gate, prompt, STARTED)
