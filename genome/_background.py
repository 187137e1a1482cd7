"""Finishing slow work after a hook has answered, in a process of its own, one at a time for each repository."""

import contextlib
import os
import pkgutil
import sqlite3
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from agent_hooks._base.dirs import private_dir
from agent_hooks._base.faults import log_fault
from agent_hooks._base.process import start_python
from agent_hooks.plugin import Runtime

_NICENESS = 10
_WINDOWS_DETACHED = 0x08000200  # CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP


def run_detached(job: str, runtime: Runtime) -> None:
    """Call `module:function` with a `Runtime` for the same folder, unless that job is already running there.

    The process outlives this one and shares none of its pipes. It is not started if the cache cannot be written.
    """
    repo = runtime.repo
    lock = runtime.cache_dir / "genome" / f"{repo.key}-{job.replace(':', '.')}.lock"
    with _hold(lock, wait=0) as is_free:
        if not is_free:
            return
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    apart = {"creationflags": _WINDOWS_DETACHED} if os.name == "nt" else {"start_new_session": True}
    with contextlib.suppress(OSError):
        process = start_python(__name__, job, str(lock), str(repo.root / repo.folder), **quiet, **apart)
        threading.Thread(target=process.wait, daemon=True).start()


def main() -> None:
    job, lock, folder = sys.argv[1:]
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    with _hold(Path(lock), wait=0.2) as is_ours:  # long enough to outlast a hook's look at it
        try:
            if is_ours:
                pkgutil.resolve_name(job)(Runtime.open(folder))
        except Exception as error:
            log_fault(job, error)


@contextlib.contextmanager
def _hold(lock: Path, wait: float) -> Iterator[bool]:
    """SQLite's file lock works on every platform, and dies with its process."""
    with contextlib.ExitStack() as stack:
        try:
            private_dir(lock.parent)
            if not lock.exists() or lock.stat().st_size:  # it is always empty, unless it has been damaged
                os.close(os.open(lock, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
            connection = stack.enter_context(contextlib.closing(sqlite3.connect(lock, timeout=wait)))
            connection.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
        except (OSError, sqlite3.Error):
            yield False
        else:
            yield True
