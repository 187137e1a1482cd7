"""The commands that change a host's files: `install` and `uninstall`."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_hooks.base.errors import InputError
from agent_hooks.base.options import RepoOption
from agent_hooks.base.repo import Repo, find_repo
from agent_hooks.base.terminal import printable
from agent_hooks.hosts import NAMES, find_host

if TYPE_CHECKING:
    from agent_hooks.hosts.setup import Plan

_HOST = typer.Argument(
    metavar="HOST", help=f"The agent: {', '.join(NAMES)}.", autocompletion=lambda: list(NAMES)
)
HostArgument = Annotated[str, _HOST]
SharedOption = Annotated[
    bool, typer.Option("--shared", help="Change the repository's files, for a team to commit, and not yours.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")]


def install(
    host: HostArgument, shared: SharedOption = False, dry_run: DryRunOption = False, repo: RepoOption = None
) -> None:
    """Connect an agent. Hooks stay off until you enable them.

    Example: agent-hooks install claude-code --dry-run
    """
    from agent_hooks.hosts.setup import plan_install

    agent, project = find_host(host), find_repo(repo)
    if shared:  # the size may be in a file that the team is about to commit
        _restore_size(host, project, dry_run, only_shared_files=True)
    plan = plan_install(agent, project if shared else None)
    _show_or_apply(plan, dry_run, f"{host} is already connected; nothing to change.")
    if dry_run:
        return
    for step in filter(None, [*plan.next_steps(), agent.tool_advice(project.root)]):
        print(printable(step))
    if agent.route:
        print(f"Failed model calls reach the hooks only if you start it with `agent-hooks run {host}`.")
    print("Next: `agent-hooks status` shows which hooks are on, and `agent-hooks doctor` checks the setup.")


def uninstall(
    host: Annotated[
        str | None,
        typer.Argument(metavar="[HOST]", help=_HOST.help, autocompletion=lambda: list(NAMES)),
    ] = None,
    everything: Annotated[
        bool,
        typer.Option("--all", help="Disconnect every agent, and turn off every hook in every repository."),
    ] = False,
    purge: Annotated[
        bool,
        typer.Option("--purge", help="With --all: also delete trial results, the record of use and caches."),
    ] = False,
    shared: SharedOption = False,
    dry_run: DryRunOption = False,
    repo: RepoOption = None,
) -> None:
    """Disconnect an agent, or undo everything with --all.

    Your own settings in the agents' files are kept.

    Example: agent-hooks uninstall --all
    """
    from agent_hooks.cli.uninstall_all import uninstall_all
    from agent_hooks.compaction.apply import check_restored
    from agent_hooks.hosts.setup import plan_uninstall

    if everything == (host is not None):
        raise InputError(f"give either --all, or one agent of {', '.join(NAMES)}")
    if host is None:
        project = find_repo(repo) if shared else _repo_if_any(repo)
        uninstall_all(project, shared=shared, purge=purge, dry_run=dry_run)
        return
    if purge:
        raise InputError("--purge deletes what all agents share, so it needs --all")
    agent, project = find_host(host), find_repo(repo) if shared else None
    plan = plan_uninstall(agent, project)
    whom = "this repository" if shared else "you"
    restored = not shared and _restore_size(host, _repo_if_any(repo), dry_run)
    if plan.changes or not restored:
        _show_or_apply(plan, dry_run, f"{host} is not set up for {whom}; nothing to change.")
    if not dry_run:
        for path in plan.host.hook_files(plan.repo.root if plan.repo else None):
            print(printable(f"{path} still calls the suite, in a command that `install` did not write."))
        if not shared:
            check_restored(host=host)


def _restore_size(host: str, repo: Repo | None, dry_run: bool, *, only_shared_files: bool = False) -> bool:
    """Take our compaction size out of the agent's settings, in one repository or all. Returns whether there was one."""
    from agent_hooks.base.transaction import one_at_a_time
    from agent_hooks.compaction.agents import SIZE_SETTINGS
    from agent_hooks.compaction.apply import restore_sizes

    if host not in SIZE_SETTINGS or (only_shared_files and SIZE_SETTINGS[host].is_personal):
        return False
    with nullcontext() if dry_run else one_at_a_time():
        lines = restore_sizes(repo, host=host, everywhere=not only_shared_files, dry_run=dry_run)
    for line in lines:
        print(printable(line))
    return bool(lines)


def _repo_if_any(named: Path | None) -> Repo | None:
    with suppress(OSError):  # the working directory was deleted
        return find_repo(named)
    return None


def _show_or_apply(plan: "Plan", dry_run: bool, if_unchanged: str) -> None:
    from agent_hooks.cli.changes import changing_settings

    if dry_run:
        print(plan.diff() or if_unchanged)
        return
    with changing_settings(plan.repo):
        print("\n".join(plan.apply().summary()) or if_unchanged)
