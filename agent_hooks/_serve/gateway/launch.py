"""`agent-hooks run`: the agent, behind a gateway that ends with it.

This process becomes the agent, so its terminal, signals, job control and exit status need no relaying. The gateway
is a child that watches for its parent to go.
"""

import atexit
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from agent_hooks._base.errors import InputError
from agent_hooks._base.faults import log_fault
from agent_hooks._base.repo import Repo
from agent_hooks._hosts.host import Host, Launch, NoRoute, Route
from agent_hooks._serve.gateway.idle import warn_if_idle
from agent_hooks._serve.gateway.upstream import LOOPBACK, listen, parse_upstream, url_of

if TYPE_CHECKING:
    from agent_hooks._serve.gateway.server import Gateway

_WATCH_SECONDS = 0.05
_READY = "ready"
_log = logging.getLogger("agent_hooks")


def run_agent(host: Host, args: list[str], repo: Repo) -> NoReturn:
    program = shutil.which(host.executable)
    if program is None:
        raise InputError(f"{host.executable} is not on PATH")
    try:
        warn_if_idle(repo)
    except InputError as error:  # bad config must not keep the agent from starting
        _log.warning("%s", error)
    if host.recover and not host.installs(repo):
        _log.warning("%s does not call the suite: run `agent-hooks install %s`", host.executable, host.name)
    launch = Launch(args)
    try:
        if host.route:
            launch = _behind_gateway(host.route(args), repo)
    except (NoRoute, InputError, OSError) as error:
        _log.warning(
            "starting %s with no gateway, so failed calls pass as they are: %s", host.executable, error
        )
    _log.disabled = True  # the terminal is the agent's from here on, and `doctor` still shows faults
    env = {**os.environ, **launch.env}
    if not hasattr(os, "fork"):  # on Windows, exec would hand the console back to the shell
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([program, *launch.args], env=env))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(program, [program, *launch.args], env)


def _behind_gateway(route: Route, repo: Repo) -> Launch:
    """Start the gateway, and only once it is sure to serve, say how to point the agent at it."""
    upstream = parse_upstream(route.upstream)
    listener = listen(0, upstream)
    scratch = tempfile.TemporaryDirectory(prefix="agent-hooks-", ignore_cleanup_errors=True)
    launch = route.launch(url_of(listener), Path(scratch.name))
    env = {**os.environ, **_past_proxies({**os.environ, **route.network}), **launch.env}

    def prepare() -> "Gateway":
        from agent_hooks._serve.gateway.server import Gateway

        os.environ.update(route.network)
        return Gateway(upstream, repo)

    if hasattr(os, "fork"):
        _serve_in_child(prepare, listener, scratch.cleanup)
    else:
        threading.Thread(target=prepare().serve, args=[listener], daemon=True).start()
    atexit.register(scratch.cleanup)  # for when this process outlives the agent, or fails to become it
    return launch._replace(env=env)


def _serve_in_child(
    prepare: "Callable[[], Gateway]", listener: socket.socket, tidy: Callable[[], None]
) -> None:
    agent = os.getpid()
    reading, writing = os.pipe()
    if os.fork():
        os.close(writing)
        with open(reading, encoding="utf-8") as pipe:
            if (word := pipe.readline().strip()) != _READY:
                raise NoRoute(word or "the gateway did not start")
        return

    def stop() -> NoReturn:
        tidy()
        os._exit(0)

    def stop_with_agent() -> None:
        while os.getppid() == agent:
            time.sleep(_WATCH_SECONDS)
        gateway.finish()
        stop()

    try:
        os.setsid()  # out of reach of Ctrl-C, which an agent survives
        null = os.open(os.devnull, os.O_RDWR)
        os.dup2(null, 0)
        os.dup2(null, 1)
        # The descriptor stays open, so whoever reads the agent's errors waits for us too.
        sys.stderr = sys.stdout
        gateway = prepare()
        os.write(writing, f"{_READY}\n".encode())
        threading.Thread(target=stop_with_agent, daemon=True).start()
        gateway.serve(listener)
    except Exception as error:
        log_fault("gateway", error)
        os.write(writing, f"{error}\n".encode())
    finally:
        stop()


def _past_proxies(env: Mapping[str, str]) -> dict[str, str]:
    """The gateway uses the user's proxy, and the agent must not ask that proxy for the gateway."""
    if not any(
        value for name, value in env.items() if name.upper() in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
    ):
        return {}
    exempt = env.get("no_proxy") or env.get("NO_PROXY")
    return dict.fromkeys(("NO_PROXY", "no_proxy"), f"{exempt},{LOOPBACK}" if exempt else LOOPBACK)
