"""What the suite needs to know of an agent."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from agent_hooks.base.repo import Repo
from agent_hooks.install.edits import Edit
from agent_hooks.install.program import Program

if TYPE_CHECKING:
    from agent_hooks.live.recovery import Recovery

ASK_SECONDS = 20
"""How long an agent may take to answer a question about its own setup."""
NETWORK_VARIABLES = (
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)
"""These say how to reach a model's server, so the gateway needs the same values as the agent."""
_CUT = "\n[cut to fit]"


class Launch(NamedTuple):
    """How to start an agent so that it calls the gateway."""

    args: list[str]
    env: Mapping[str, str] = {}


class Route(NamedTuple):
    """Where an agent's model calls would go, and how to send them through a gateway for one run."""

    upstream: str
    launch: Callable[[str, Path], Launch]
    """Takes the gateway's URL, and a folder that it may make for files that last as long as the run."""
    network: Mapping[str, str] = {}
    """Proxy and certificate variables that the agent takes from its own settings."""
    drawback: str = ""
    """What the agent loses behind a gateway."""
    objection: str = ""
    """Why that loss matters on this machine. If this is set, the gateway needs `--force-gateway`."""


class NoRoute(Exception):
    """The agent's model calls cannot go through a gateway. The message says why."""


def utf16_units(text: str) -> int:
    """A text's length as JavaScript counts it."""
    return len(text.encode("utf-16-le")) // 2


class Host(NamedTuple):
    """An agent: where its files are, what it accepts, and what can go wrong in it."""

    name: str
    executable: str
    folder: Callable[[], Path]
    """The folder of the user's own settings."""
    edits: Callable[[Path | None, Program], list[Edit]]
    """What `install` adds, given the repository's root, or None for the user's own files."""
    tested: tuple[str, ...] = ()
    """The versions that `tests/agents` runs."""
    cap: int = 200_000
    """The longest context, by `measure`, that is known to reach the model uncut."""
    measure: Callable[[str], int] = utf16_units
    route: Callable[[list[str]], Route] | None = None
    """Finds the route, given the agent's arguments. Only hosts with no hook for failed calls have it."""
    after_run: Callable[[Path], None] = lambda folder: None
    """Undoes what the route's `launch` did outside the run's folder."""
    recover: "Callable[[Recovery, Mapping[str, Any]], dict[str, Any]] | None" = None
    """The reply to a shim's report of a model call. Only hosts with a shim have it."""
    advice: Callable[[bool], Iterable[str]] = lambda shared: ()
    """What is left for the user to do after `install`."""
    tool_advice: Callable[[Path], str] = lambda project: ""
    """How to allow the suite's tools, if the agent would deny them in this project."""
    diagnose: Callable[[Repo, str], Iterable[str]] = lambda repo, version: ()
    """Yields each setting of the agent that silently stops the suite, with its fix. The version may be ""."""

    def program(self) -> str | None:
        """The full path of the agent's executable, if it is on PATH."""
        return find_program(self.executable)

    def version(self) -> str:
        """The version that the agent reports, or "" if it is missing or does not answer."""
        if not (program := self.program()):
            return ""
        import subprocess

        try:
            done = subprocess.run(
                [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=ASK_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired):
            return ""
        found = re.search(rb"\d+(\.\d+)+", done.stdout or done.stderr)
        return found[0].decode() if found and not done.returncode else ""

    def fit(self, text: str) -> str:
        """Cut the text at the end of a line to fit the cap. Given a longer one, an agent drops much more."""
        text = text.encode(errors="replace").decode()
        if self.measure(text) <= self.cap:
            return text
        room = self.cap - self.measure(_CUT)
        text = text[:room]
        while (excess := self.measure(text) - room) > 0:
            text = text[: -max(1, excess // 4)]
        return (text.rpartition("\n")[0] or text) + _CUT

    def hook_files(self, root: Path | None) -> list[Path]:
        """The files in which hooks call the suite: the repository's, or with None the user's."""
        return [edit.path for edit in self.edits(root, Program()) if edit.is_mentioned()]

    def installs(self, repo: Repo) -> list[Path | None]:
        """Where the suite is installed: None for the user's files, and the root for the repository's."""
        user, shared = (
            {os.path.realpath(file) for file in self.hook_files(root)} for root in (None, repo.root)
        )
        found: list[Path | None] = [None] if user else []
        if shared - user:  # in the home folder, a repository's file is the user's own
            found.append(repo.root)
        return found


def find_program(name: str) -> str | None:
    """An executable on PATH. The working directory, where Windows would look first, is not searched."""
    import shutil

    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    names = (
        [name + ending for ending in os.environ.get("PATHEXT", "").split(os.pathsep)]
        if os.name == "nt"
        else [name]
    )
    return next(
        filter(None, (shutil.which(os.path.join(folder, each)) for folder in folders for each in names)), None
    )


def folder_from(variable: str, default: str) -> Path:
    """The folder that a variable names, or else `default` under the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()


def network_variables(env: Mapping[str, str], *more: str) -> dict[str, str]:
    return {name: value for name, value in env.items() if name.upper() in (*NETWORK_VARIABLES, *more)}


def bypass_proxy(env: Mapping[str, str]) -> dict[str, str]:
    """NO_PROXY with loopback added, so that the agent does not call the gateway through the user's proxy."""
    proxies = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
    if not any(value for name, value in env.items() if name.upper() in proxies):
        return {}
    either = env.get("no_proxy") or env.get("NO_PROXY") or ""
    lists = {name: env.get(name) or either for name in ("NO_PROXY", "no_proxy")}
    # A star means every host only while it stands alone.
    return {
        name: hosts if hosts.strip() == "*" else f"{hosts},127.0.0.1".lstrip(",")
        for name, hosts in lists.items()
    }


def read_dotenv(file: Path) -> dict[str, str]:
    """The variables of a `.env` file, or none if it cannot be read."""
    from dotenv import dotenv_values

    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            values = dotenv_values(stream=stream, interpolate=False)
    except OSError:
        return {}
    return {name: value for name, value in values.items() if value is not None}


def option_values(args: list[str], *names: str) -> dict[int, str]:
    """Each value that an agent's command line gives to an option, by the index of the word that holds it."""
    values = {}
    for index, word in enumerate(args[: args.index("--")] if "--" in args else args):
        name, equals, value = word.partition("=")
        if word in names and index + 1 < len(args):
            values[index + 1] = args[index + 1]
        elif equals and name in names:
            values[index] = value
        elif word[:2] in names and word[2:]:
            values[index] = word[2:]
    return values
