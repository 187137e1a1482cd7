"""The folder for the files that point one run of an agent at its gateway. They may hold a copy of its settings.

The gateway deletes them when it ends. If it was killed outright, the next `agent-hooks run` does.
"""

import contextlib
import shutil
import socket
from pathlib import Path

from agent_hooks.base.dirs import state_dir
from agent_hooks.base.errors import InputError
from agent_hooks.base.faults import log_fault
from agent_hooks.hosts import find_host
from agent_hooks.serve.gateway.upstream import LOOPBACK


def run_folder(host: str, port: int) -> Path:
    """It is made only if the agent needs files."""
    return state_dir() / "runs" / f"{host}-{port}"


def clean_up(folder: Path) -> None:
    try:
        if folder.is_dir():
            find_host(folder.name.rpartition("-")[0]).after_run(folder)
            shutil.rmtree(folder, ignore_errors=True)
    except (OSError, InputError) as error:  # the folder stays, so the next run tries again
        log_fault("gateway", error)


def clean_up_dead_runs() -> None:
    """A run is over if nothing listens on its gateway's port."""
    for folder in (state_dir() / "runs").glob("*-*"):
        with contextlib.suppress(OSError, ValueError, OverflowError):
            socket.create_server((LOOPBACK, int(folder.name.rpartition("-")[2]))).close()
            clean_up(folder)
