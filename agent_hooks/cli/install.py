"""The commands that change a host's files: `install` and `uninstall`."""

from typing import TYPE_CHECKING, Annotated

import typer

from agent_hooks.base.options import RepoOption
from agent_hooks.base.repo import find_repo
from agent_hooks.base.terminal import printable
from agent_hooks.hosts import NAMES, find_host

if TYPE_CHECKING:
    from agent_hooks.hosts.setup import Plan

HostArgument = Annotated[
    str, typer.Argument(metavar="HOST", help=f"{', '.join(NAMES)}.", autocompletion=lambda: list(NAMES))
]
SharedOption = Annotated[
    bool, typer.Option("--shared", help="Use the repository's files, for a team to commit.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the change, and make none.")]


def install(
    host: HostArgument, shared: SharedOption = False, dry_run: DryRunOption = False, repo: RepoOption = None
) -> None:
    """Make an agent call the suite. Hooks still stay off until they are enabled.

    Example: agent-hooks install claude-code --dry-run
    """
    from agent_hooks.hosts.setup import plan_install

    plan = plan_install(find_host(host), find_repo(repo) if shared else None)
    _show_or_apply(plan, dry_run, f"{host} is already set up; nothing to change.")
    if not dry_run:
        for step in plan.next_steps():
            print(step)
        print(
            "Next: `agent-hooks status` shows which hooks are on, and `agent-hooks doctor` checks the setup."
        )


def uninstall(
    host: HostArgument, shared: SharedOption = False, dry_run: DryRunOption = False, repo: RepoOption = None
) -> None:
    """Undo `install`, and keep all else in the agent's files.

    Example: agent-hooks uninstall codex
    """
    from agent_hooks.hosts.setup import plan_uninstall

    plan = plan_uninstall(find_host(host), find_repo(repo) if shared else None)
    whom = "this repository" if shared else "you"
    _show_or_apply(plan, dry_run, f"{host} is not set up for {whom}; nothing to change.")
    if not dry_run:
        for path in plan.host.hook_files(plan.repo.root if plan.repo else None):
            print(printable(f"{path} still calls the suite, in a command that `install` did not write."))


def _show_or_apply(plan: "Plan", dry_run: bool, if_unchanged: str) -> None:
    print((plan.diff() if dry_run else "\n".join(plan.apply().summary())) or if_unchanged)
