"""`agent-hooks run`: the agent, behind a gateway that ends with it.

This process becomes the agent, so its terminal, signals, job control and exit status need no relaying. The gateway
is a child that watches for its parent to go.
"""

import atexit
import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path
from typing import NoReturn

from agent_hooks.base.errors import InputError
from agent_hooks.base.repo import Repo
from agent_hooks.hosts.host import Host, Launch, NoRoute, Route, bypass_proxy
from agent_hooks.live.hooks import load
from agent_hooks.serve.gateway import child_process
from agent_hooks.serve.gateway.run_folder import clean_up, clean_up_dead_runs, run_folder
from agent_hooks.serve.gateway.upstream import listen, parse_upstream, url_of

_IS_POSIX = hasattr(os, "fork")
"""Elsewhere this process cannot become the agent, so it waits for the agent and serves from a thread."""
_log = logging.getLogger("agent_hooks")


def run_agent(host: Host, args: list[str], repo: Repo, *, force: bool = False) -> NoReturn:
    """`force` uses the gateway despite the route's objection."""
    program = host.program()
    if program is None:
        raise InputError(f"{host.executable} is not on PATH")
    clean_up_dead_runs()
    try:
        idle = warn_if_idle(repo)
    except InputError as error:  # bad config must not keep the agent from starting
        _log.warning("%s", error)
        idle = True
    if host.recover and not host.installs(repo):
        _log.warning("%s does not call the suite: run `agent-hooks install %s`", host.executable, host.name)
    launch = Launch(args)
    try:
        if host.route and not idle:
            launch = _behind_gateway(host, host.route(args), repo, force)
        elif not host.route and not host.recover:
            raise NoRoute("its model calls cannot be proxied")
    except (NoRoute, InputError, OSError) as error:
        _log.warning(
            "starting %s with no gateway, so no hook sees its failed calls: %s", host.executable, error
        )
    _log.disabled = True  # the terminal is the agent's from here on, and `doctor` still shows faults
    env = {**os.environ, **launch.env}
    if not _IS_POSIX:
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([program, *launch.args], env=env))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(program, [program, *launch.args], env)


def _behind_gateway(host: Host, route: Route, repo: Repo, force: bool) -> Launch:
    """Start the gateway and, once it is sure to serve, return how to point the agent at it."""
    if route.objection and not force:
        raise NoRoute(f"{route.objection}, and {route.drawback}. Pass --force-gateway to use it anyway")
    upstream = parse_upstream(route.upstream)
    listener = listen(0, upstream)
    url, folder = url_of(listener), run_folder(host.name, listener.getsockname()[1])
    if _IS_POSIX:
        _start_process(route, repo, listener, folder)
    else:
        from agent_hooks.serve.gateway.server import Gateway

        os.environ.update(route.network)
        gateway = Gateway(upstream, repo)
        gateway.connection.check()
        threading.Thread(target=gateway.serve, args=[listener], daemon=True).start()
        atexit.register(clean_up, folder)
    # Files are written only now, when there is a gateway to delete them.
    launch = route.launch(url, folder)
    if route.drawback:
        _log.warning("%s", route.drawback)
    return launch._replace(env={**bypass_proxy({**os.environ, **route.network}), **launch.env})


def _start_process(route: Route, repo: Repo, listener: socket.socket, folder: Path) -> None:
    """Start a new interpreter, since on macOS an HTTP client crashes in a forked process."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", child_process.__name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **route.network},
        pass_fds=[listener.fileno()],
        start_new_session=True,  # out of reach of Ctrl-C, which an agent survives
    )
    # The URL may hold a key, so it is not an argument.
    job = child_process.Job(route.upstream, str(repo.root), listener.fileno(), os.getpid(), str(folder))
    assert process.stdin and process.stdout
    with process.stdin:
        process.stdin.write(json.dumps(job).encode())
    if (answer := process.stdout.readline().decode(errors="replace").strip()) != child_process.READY:
        raise NoRoute(answer or "the gateway did not start")


def warn_if_idle(repo: Repo) -> bool:
    """Return whether no hook decides on failed calls. Warn of each hook that is off, and that the user may want."""
    gate = load(repo.root).gate
    deciders = {entry.name for entry in gate.hooks if "decide" in entry.offers}
    idle = not gate.active("decide")
    if idle:
        _log.warning("no hook that decides on failed calls is active, so they pass as they are")
    for entry in gate.hooks:
        status = gate.status(entry.name)
        wanted = status.enabled and deciders & {entry.name, *entry.uses}
        if (wanted or (idle and entry.name in deciders)) and not status.active:
            _log.warning("%s is off: %s. %s", entry.name, status.cause, status.next_step)
    return idle
