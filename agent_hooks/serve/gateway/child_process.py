"""The gateway's process under `agent-hooks run`. It reads a `Job`, answers one line, and ends with the agent."""

import json
import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

from agent_hooks.base.faults import log_fault
from agent_hooks.base.repo import find_repo
from agent_hooks.serve.gateway.run_folder import clean_up
from agent_hooks.serve.gateway.upstream import parse_upstream

READY = "ready"
"""The answer if the gateway will serve. Any other line is the reason why it will not."""
_WATCH_SECONDS = 0.05


class Job(NamedTuple):
    upstream: str
    root: str
    listener: int
    """The descriptor of the listening socket."""
    agent: int
    """The id of the parent process, which becomes the agent."""
    folder: str
    """The run's folder, which is cleaned up at the end."""


def _serve(job: Job) -> None:
    answer = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # Descriptor 2 stays open and unused, so that whoever reads the agent's errors waits for this process too.
    sys.stderr = sys.stdout
    stopping = threading.Lock()

    def stop(*_: object) -> None:
        if stopping.acquire(blocking=False):
            try:
                clean_up(Path(job.folder))
            finally:
                os._exit(0)

    def stop_with_agent() -> None:
        while os.getppid() == job.agent:
            time.sleep(_WATCH_SECONDS)
        gateway.finish()
        stop()

    for fatal in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(fatal, stop)
    try:
        from agent_hooks.serve.gateway.server import Gateway

        gateway = Gateway(parse_upstream(job.upstream), find_repo(job.root))
        gateway.connection.check()
        os.write(answer, f"{READY}\n".encode())
        threading.Thread(target=stop_with_agent, daemon=True).start()
        gateway.serve(socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, job.listener))
    except Exception as error:
        log_fault("gateway", error)
        os.write(answer, f"{error}\n".encode(errors="replace"))
    finally:
        stop()
        stopping.acquire()  # the other thread is cleaning up, and then ends the process


if __name__ == "__main__":
    _serve(Job(*json.load(sys.stdin)))
