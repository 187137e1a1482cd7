"""Finding the hosts on this machine, and planning and applying an install. Nothing here prints."""

import os
from pathlib import Path
from typing import NamedTuple

from agent_hooks.base.errors import InputError
from agent_hooks.base.repo import Repo, find_repo
from agent_hooks.base.terminal import printable
from agent_hooks.hosts import NAMES, find_host
from agent_hooks.hosts.host import Host, find_program
from agent_hooks.install import install
from agent_hooks.install.edits import Edit
from agent_hooks.install.program import NAME, Program, this_program
from replay_corpus.base.secrets import mask_secrets


class Plan(NamedTuple):
    """The changes that install the suite in a host, or uninstall it."""

    host: Host
    repo: Repo | None
    """The repository whose shared files change, or None for the user's own files."""
    changes: list[install.Change]
    removes: bool = False

    @property
    def paths(self) -> list[Path]:
        return [change.path for change in self.changes]

    def diff(self) -> str:
        """The changed lines, with secrets masked."""
        return "\n".join(printable(mask_secrets(install.diff(change))) for change in self.changes)

    def summary(self) -> list[str]:
        """A line for each file, such as "Edited PATH"."""
        return [
            printable(
                f"{'Created' if each.before is None else 'Removed' if each.after is None else 'Edited'} {each.path}"
            )
            for each in self.changes
        ]

    def apply(self) -> "Plan":
        """Make the changes, and return them as made: a file that was saved meanwhile is planned again."""
        plan = install.plan_uninstall if self.removes else install.plan_install
        return self._replace(changes=install.apply(self.changes, plan, shared=self.repo is not None))

    def next_steps(self) -> list[str]:
        """What the user must still do after an install."""
        host, shared = self.host, self.repo is not None
        steps = [*host.advice(shared), host.tool_advice((self.repo or find_repo()).root)]
        if shared and not find_program(NAME):
            steps.append(f"These files start {NAME} by name: add its folder to your PATH.")
        if host.route:
            steps.append(
                f"Failed model calls reach the hooks only if you start it with `{NAME} run {host.name}`."
            )
        return [printable(step) for step in steps if step]


def present_hosts() -> list[Host]:
    """The hosts whose executable is on PATH, or whose settings folder exists."""
    return [host for host in map(find_host, NAMES) if host.program() or host.folder().is_dir()]


def plan_install(host: Host, repo: Repo | None = None) -> Plan:
    """Raises `InputError` if one of the files cannot be used."""
    return Plan(host, repo, install.plan_install(_edits(host, repo)))


def plan_uninstall(host: Host, repo: Repo | None = None) -> Plan:
    return Plan(host, repo, install.plan_uninstall(_edits(host, repo)), removes=True)


def _edits(host: Host, repo: Repo | None) -> list[Edit]:
    if repo is None:
        return host.edits(None, this_program())
    if repo.git_dir is None or repo.bare:
        raise InputError(f"--shared needs a git work tree, and {repo.root} is not in one")
    edits = host.edits(repo.root, Program())
    for edit in edits:  # a cloned repository must not redirect a write to the user's other files
        if not Path(os.path.realpath(edit.path)).is_relative_to(repo.root):
            raise InputError(f"{edit.path} leads out of the repository, through a link")
    return edits
