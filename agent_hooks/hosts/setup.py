"""Finding the hosts on this machine, and planning and applying an install. Nothing here prints."""

import os
from pathlib import Path
from typing import NamedTuple

from agent_hooks.base.errors import InputError
from agent_hooks.base.repo import Repo
from agent_hooks.base.terminal import printable
from agent_hooks.hosts import NAMES, find_host
from agent_hooks.hosts.host import Host, find_program
from agent_hooks.install import install
from agent_hooks.install.edits import Edit
from agent_hooks.install.program import NAME, Program, this_program
from agent_hooks.install.record import all_records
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

    def check(self) -> None:
        """Raise `InputError` if one of the files cannot be written."""
        install.check(self.changes)

    def apply(self) -> "Plan":
        """Make the changes, and return them as made: a file that was saved meanwhile is planned again."""
        plan = install.plan_uninstall if self.removes else install.plan_install
        root = self.repo.root if self.repo else None
        return self._replace(changes=install.apply(self.changes, plan, self.host.name, root))

    def next_steps(self) -> list[str]:
        """What the user must still do after an install, for the hooks to be called."""
        shared = self.repo is not None
        steps = list(self.host.advice(shared))
        if shared and not find_program(NAME):
            steps.append(f"These files start {NAME} by name: add its folder to your PATH.")
        return steps


def is_present(host: Host) -> bool:
    """Whether the agent's executable is on PATH, or its settings folder exists."""
    return bool(host.program()) or os.path.isdir(host.folder())


def present_hosts() -> list[Host]:
    return list(filter(is_present, map(find_host, NAMES)))


def plan_install(host: Host, repo: Repo | None = None) -> Plan:
    """Raises `InputError` if one of the files cannot be used."""
    return Plan(host, repo, install.plan_install(_edits(host, repo)))


def plan_uninstall(host: Host, repo: Repo | None = None) -> Plan:
    return Plan(host, repo, install.plan_uninstall(_edits(host, repo)), removes=True)


def plan_uninstall_everywhere(host: Host) -> Plan:
    """Also covers installs that were made while a variable such as CODEX_HOME named another folder."""
    edits = _edits(host, None)
    recorded = {Path(each.path) for each in all_records() if each.host == host.name and not each.repository}
    elsewhere = sorted(recorded - {edit.path for edit in edits})
    edits += [edit.moved_to(path) for path in elsewhere for edit in edits if edit.path.stem == path.stem]
    return Plan(host, None, install.plan_uninstall(edits), removes=True)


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
