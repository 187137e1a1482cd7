"""`uninstall --all`: disconnect every agent, turn every hook off, and list or delete what stays on disk."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

from agent_hooks.base.dirs import cache_dir, config_file, state_dir
from agent_hooks.base.errors import InputError, Refusal, describe_error
from agent_hooks.base.repo import Repo, find_repo
from agent_hooks.base.terminal import one_line, printable
from agent_hooks.base.transaction import all_or_nothing
from agent_hooks.cli.changes import changing_settings
from agent_hooks.compaction.apply import check_restored, restore_sizes
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import scored_repositories
from agent_hooks.gate.settings import ENABLED
from agent_hooks.gate.switches import clear_switches, config_has_own_settings, switch
from agent_hooks.hosts import NAMES, find_host
from agent_hooks.hosts.host import Host
from agent_hooks.hosts.setup import plan_uninstall, plan_uninstall_everywhere
from agent_hooks.install.record import all_records


def uninstall_all(repo: Repo | None, *, shared: bool, purge: bool, dry_run: bool) -> None:
    """A part that fails does not stop the others. With `shared`, the repository's own files are included."""
    repos = _known_repositories(repo)
    parts: dict[str, Callable[[], list[str]]] = {
        name: partial(_disconnect, find_host(name), repo if shared else None, dry_run) for name in NAMES
    }
    parts["the compaction sizes"] = partial(restore_sizes, repo, dry_run=dry_run)
    if not dry_run:  # apart, so that one broken file does not undo the restoring of the others
        parts["a compaction size"] = _check_sizes
    parts["your config"] = partial(_turn_off, repos, dry_run)
    with nullcontext() if dry_run else changing_settings(repo):
        failed = [name for name, part in parts.items() if not _try(name, part)]
    if dry_run:
        print("This was a dry run, so nothing was changed.")
    else:
        if not failed:
            print("Your agents are disconnected, and your hooks are off.")
        for line in _remaining_calls(repos):
            print(printable(line))
    _list_or_purge(purge=purge and not failed, dry_run=dry_run)
    if failed:
        raise InputError(f"all is undone except {', '.join(failed)}: fix the cause above, and run this again")


def _try(name: str, part: Callable[[], list[str]]) -> bool:
    try:
        with all_or_nothing(f"That leaves {name} as it was"):
            lines = part()
    except (InputError, Refusal) as error:
        print(f"warning: {one_line(describe_error(error))}", file=sys.stderr)
        return False
    for line in lines:
        print(printable(line))
    return True


def _check_sizes() -> list[str]:
    check_restored()
    return []


def _known_repositories(current: Repo | None) -> list[Repo]:
    """The current repository, and those that still exist and have a receipt or a shared install."""
    repos = {current.root: current} if current else {}
    for path in sorted(scored_repositories() | {record.repository for record in all_records()} - {""}):
        with suppress(InputError, OSError, ValueError):
            repo = find_repo(path)
            repos.setdefault(repo.root, repo)
    return list(repos.values())


def _disconnect(host: Host, shared: Repo | None, dry_run: bool) -> list[str]:
    plans = [plan_uninstall_everywhere(host), *([plan_uninstall(host, shared)] if shared else [])]
    if dry_run:
        return [plan.diff() for plan in plans if plan.changes]
    return [line for plan in plans for line in plan.apply().summary()]


def _turn_off(repos: list[Repo], dry_run: bool) -> list[str]:
    verb = "Would turn off" if dry_run else "Turned off"
    lines = [
        f"{verb} {name} in {where or 'every repository'}" for name, where in clear_switches(dry_run=dry_run)
    ]
    for repo in repos:  # a team's file can enable a hook too
        try:
            gate = Gate(repo)
        except (InputError, OSError):  # no hook runs where the config is broken
            continue
        for name in [hook.name for hook in gate.hooks if gate.status(hook.name).enabled]:
            origin = gate.config.origins[name, ENABLED.name]
            if origin in os.environ:
                lines.append(f"The variable {origin} still enables {name}: unset it.")
            elif not origin.startswith(str(config_file())):
                if not dry_run:
                    switch(gate, name, on=False, force=False, shared=False)
                lines.append(f"{verb} {name} in {repo.home}")
    return list(dict.fromkeys(lines))


def _remaining_calls(repos: list[Repo]) -> Iterator[str]:
    for host in map(find_host, NAMES):
        with suppress(OSError):
            yield from (
                f"{path} still calls the suite: remove that entry yourself." for path in host.hook_files(None)
            )
            for repo in repos:
                if repo.root in host.installs(repo):
                    command = (
                        f"agent-hooks uninstall {host.name} --shared --repo {shlex.quote(str(repo.root))}"
                    )
                    yield f"Your team's files for {host.name} stay in {repo.root}. To remove them: `{command}`"


def _list_or_purge(*, purge: bool, dry_run: bool) -> None:
    config = config_file()
    contents = {
        cache_dir(): "caches and downloaded models",
        state_dir(): "trial results, and the record of use",
    }
    keeps_config = config_has_own_settings()
    if not keeps_config:
        contents[config] = "your config"
    if present := [path for path in contents if path.exists()]:
        print("\nStill on disk:" if not purge else "\nWould delete:" if dry_run else "\nDeleting:")
        for path in present:
            print(printable(f"{_size(path) / 1e6:8.1f} MB  {path} ({contents[path]})"), flush=True)
        if not purge:
            print("`agent-hooks uninstall --all --purge` deletes these too.")
    if purge and not dry_run:
        for path in present:
            _delete(path, spare=config if keeps_config else None)
        with suppress(OSError):
            config.parent.rmdir()
    if keeps_config:
        print(printable(f"{config} stays, since it holds settings of your own."))
    print("To remove the program itself, uninstall the package agent-hook-suite.")


def _size(path: Path) -> int:
    total = 0
    for file in (path, *path.rglob("*")):
        with suppress(OSError):
            total += 0 if file.is_dir() else file.lstat().st_size
    return total


def _delete(path: Path, *, spare: Path | None) -> None:
    """Delete a file or a folder. Links in a folder are not followed, and `spare` stays: it may be in there."""
    if not path.is_dir():
        path.unlink(missing_ok=True)
        return
    for entry in path.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        elif not (spare and entry.name == spare.name and path.resolve() == spare.parent.resolve()):
            entry.unlink(missing_ok=True)
    with suppress(OSError):  # it holds the spared file, or is a link
        path.rmdir()
