"""A short log of what went wrong inside hooks, which must never show an agent an error."""

import contextlib
import json
import time
from pathlib import Path

from agent_hooks.base.dirs import state_dir
from agent_hooks.base.files import write_atomic
from replay_corpus.base.folders import private_dir

_KEPT = 50
_CAUSE_CHARS = 500


def fault_file() -> Path:
    return state_dir() / "faults.jsonl"


def log_fault(where: str, cause: BaseException | str) -> None:
    """Note a fault for `doctor`, and tell the `agent_hooks` logger. Never raises."""
    import logging

    from replay_corpus.base.secrets import mask_secrets

    text = cause if isinstance(cause, str) else f"{type(cause).__name__}: {cause}"
    text = " ".join(mask_secrets(text[: _CAUSE_CHARS * 4]).split())[:_CAUSE_CHARS]
    logging.getLogger("agent_hooks").warning("%s: %s", where, text)
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    faults = [*read_faults()[1 - _KEPT :], {"format": 1, "time": now, "where": where, "cause": text}]
    with contextlib.suppress(OSError, RuntimeError):
        private_dir(state_dir())
        write_atomic(fault_file(), "".join(json.dumps(fault) + "\n" for fault in faults).encode())


def read_faults() -> list[dict[str, object]]:
    """Each fault's `time`, `where` and `cause`, oldest first."""
    try:
        return [json.loads(line) for line in fault_file().read_bytes().splitlines()]
    except (OSError, ValueError, RuntimeError):
        return []
