"""The `doctor` command. Hooks never show an agent an error, so this is where errors surface."""

from typing import Literal, NamedTuple

import typer

from agent_hooks.base.options import RepoOption
from agent_hooks.base.repo import find_repo
from agent_hooks.base.terminal import one_line


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    subject: str
    text: str
    """For a problem, this says how to fix it."""


def doctor(repo: RepoOption = None) -> None:
    """Check the setup, and say how to fix each problem.

    Exits with 1 if there is a problem.

    Example: agent-hooks doctor
    """
    from agent_hooks.cli.doctor.checks import examine

    findings = list(examine(find_repo(repo)))
    for finding in findings:
        print(f"{finding.level:8} {finding.subject}: {one_line(finding.text)}")
    if any(finding.level == "problem" for finding in findings):
        raise typer.Exit(1)
