"""What the suite needs to know of an agent."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from agent_hooks._base.repo import Repo
from agent_hooks._install.edits import Edit
from agent_hooks._install.program import Program

if TYPE_CHECKING:
    from agent_hooks._live.recovery import Recovery

_CUT = "\n[cut to fit]"


class Launch(NamedTuple):
    """How to start an agent so that it calls the gateway."""

    args: list[str]
    env: Mapping[str, str] = {}


class Route(NamedTuple):
    """Where an agent's model calls would go, and how to send them through a gateway for one run."""

    upstream: str
    launch: Callable[[str, Path], Launch]
    """Takes the gateway's URL, and a private folder that lasts as long as the run."""
    network: Mapping[str, str] = {}
    """Proxy and certificate variables that the agent takes from its own settings."""


class NoRoute(Exception):
    """The agent's model calls cannot go through a gateway. The message says why."""


def utf16_units(text: str) -> int:
    """A text's length as JavaScript counts it."""
    return len(text.encode("utf-16-le")) // 2


class Host(NamedTuple):
    name: str
    executable: str
    edits: Callable[[Path | None, Program], list[Edit]]
    """What `install` adds, given the repository's root, or None for the user's own files."""
    cap: int = 200_000
    """The most context that is known to reach the model whole, as `measure` counts it."""
    measure: Callable[[str], int] = utf16_units
    route: Callable[[list[str]], Route] | None = None
    """Given the agent's arguments. Only hosts with no hook on a failed call need it."""
    recover: "Callable[[Recovery, Mapping[str, Any]], dict[str, Any]] | None" = None
    """The reply to a shim's report of a model call. Only hosts with a shim have it."""
    advice: Callable[[bool], Iterable[str]] = lambda shared: ()
    """What is left for the user to do after `install`."""
    diagnose: Callable[[Repo], Iterable[str]] = lambda repo: ()
    """Each thing in the agent's own settings that silently stops the suite, with its cure."""

    def fit(self, text: str) -> str:
        """The text within the host's cap, cut at the end of a line: past the cap a host drops far more."""
        text = text.encode(errors="replace").decode()
        if self.measure(text) <= self.cap:
            return text
        room = self.cap - self.measure(_CUT)
        text = text[:room]
        while (excess := self.measure(text) - room) > 0:
            text = text[: -max(1, excess // 4)]
        return (text.rpartition("\n")[0] or text) + _CUT

    def installs(self, repo: Repo) -> list[Path | None]:
        """Where the suite is installed: None for the user's files, and the root for the repository's."""
        user, shared = (self.edits(root, Program())[0] for root in (None, repo.root))
        found: list[Path | None] = [None] if user.is_mentioned() else []
        # In the home folder, a repository's file is the user's own.
        if shared.is_mentioned() and os.path.realpath(shared.path) != os.path.realpath(user.path):
            found.append(repo.root)
        return found


def folder_from(variable: str, default: str) -> Path:
    """The folder that a variable names, or else `default` under the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()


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
