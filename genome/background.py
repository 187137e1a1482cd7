"""Filling caches in another process, at low priority, one job of a kind at a time for each repository.

A job is `module:function`. It is called with a `Runtime` for the same folder, and then its arguments.
"""

import contextlib
import os
import pkgutil
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_hooks.base.faults import log_fault
from agent_hooks.base.process import collect_garbage_rarely, detached, start_python
from replay_corpus.base.folders import private_dir

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from agent_hooks.plugin import Runtime

_STARTING_SECONDS = 10
_POLL_SECONDS = 1
# The next prompt needs what a hook left unfinished. A server's work is only a guess at what will be asked.
_DETACHED_NICENESS, _ATTACHED_NICENESS = 10, 19


def run_detached(job: str, runtime: "Runtime") -> None:
    """For a hook: start the job unless it is running. It outlives this process, and shares none of its pipes."""
    lock = _lock_path(job, runtime)
    # A new process needs a moment to take the lock. Until then, this file stops other hooks from starting more.
    starting = lock.with_suffix(".starting")
    with contextlib.suppress(OSError):  # the cache cannot be written, so the work would be lost
        if starting.exists() and abs(time.time() - starting.stat().st_mtime) < _STARTING_SECONDS:
            return
        private_dir(lock.parent)
        starting.touch(mode=0o600)
        process = _start(job, runtime, str(lock), stdin=subprocess.DEVNULL, **detached())
        threading.Thread(target=process.wait, daemon=True).start()


def wait_for_turn(job: str, runtime: "Runtime") -> contextlib.AbstractContextManager[object]:
    """For a server: wait until no other process runs the job, and take its lock. Raises `OSError` if it cannot."""
    path = _lock_path(job, runtime)
    private_dir(path.parent)
    return _lock(path).acquire(poll_interval=_POLL_SECONDS)


def run_attached(job: str, runtime: "Runtime", *arguments: str) -> bool:
    """For a server whose turn it is: run the job, and say whether it finished. It ends if this process does."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.IDLE_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW
    with _start(job, runtime, "", *arguments, stdin=subprocess.PIPE, creationflags=flags) as child:
        return child.wait() == 0


def main() -> None:
    """The new process. It is given a lock only if it is detached."""
    job, folder, lock, *arguments = sys.argv[1:]
    if not lock:
        threading.Thread(target=_exit_when_input_closes, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_DETACHED_NICENESS if lock else _ATTACHED_NICENESS)
    collect_garbage_rarely()
    from filelock import Timeout

    from agent_hooks.plugin import Runtime

    try:
        with contextlib.ExitStack() as held:
            if lock:
                held.enter_context(_lock(Path(lock)).acquire(timeout=0))
                held.callback(Path(lock).with_suffix(".starting").unlink, missing_ok=True)
            pkgutil.resolve_name(job)(Runtime.open(folder), *arguments)
    except Timeout:
        return
    except Exception as error:
        log_fault(job, error)
        sys.exit(1)


def _start(job: str, runtime: "Runtime", *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    folder = str(runtime.repo.root / runtime.repo.folder)
    return start_python(__name__, job, folder, *arguments, stdout=subprocess.DEVNULL, **options)


def _lock_path(job: str, runtime: "Runtime") -> Path:
    return runtime.cache_dir / "genome" / f"{runtime.repo.key}-{job.replace(':', '.')}.lock"


def _lock(path: Path) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(path, mode=0o600)


def _exit_when_input_closes() -> None:
    os.read(0, 1)
    os._exit(1)
