"""Finishing slow work after a hook has answered, in a process of its own, one at a time for each repository."""

import contextlib
import os
import pkgutil
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from agent_hooks.base.faults import log_fault
from agent_hooks.base.process import collect_garbage_rarely, detached, start_python
from replay_corpus.base.folders import private_dir

if TYPE_CHECKING:
    from agent_hooks.plugin import Runtime

_NICENESS = 10
_STARTING_SECONDS = 10


def run_detached(job: str, runtime: "Runtime") -> None:
    """Call `module:function` with a `Runtime` for the same folder, unless that job is already running there.

    The process outlives this one and shares none of its pipes. It is not started if the cache cannot be written.
    """
    repo = runtime.repo
    lock = runtime.cache_dir / "genome" / f"{repo.key}-{job.replace(':', '.')}.lock"
    # A new process needs a moment to take the lock. Until then, this file stops other hooks from starting more.
    starting = lock.with_suffix(".starting")
    with contextlib.suppress(OSError):
        if starting.exists() and abs(time.time() - starting.stat().st_mtime) < _STARTING_SECONDS:
            return
        private_dir(lock.parent)
        starting.touch(mode=0o600)
        folder = str(repo.root / repo.folder)
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        process = start_python(__name__, job, str(lock), folder, **quiet, **detached())
        threading.Thread(target=process.wait, daemon=True).start()


def main() -> None:
    job, lock, folder = sys.argv[1:]
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    collect_garbage_rarely()
    from filelock import FileLock, Timeout

    from agent_hooks.plugin import Runtime

    try:
        with FileLock(lock, timeout=0, mode=0o600):
            try:
                pkgutil.resolve_name(job)(Runtime.open(folder))
            finally:
                Path(lock).with_suffix(".starting").unlink(missing_ok=True)
    except Timeout:
        return
    except Exception as error:
        log_fault(job, error)
