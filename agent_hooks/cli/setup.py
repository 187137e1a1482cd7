"""`agent-hooks setup`: from a fresh install to hooks that run, in one command."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from agent_hooks.base.errors import InputError, Refusal
from agent_hooks.base.options import RepoOption
from agent_hooks.base.terminal import one_line
from agent_hooks.gate.gate import Gate
from agent_hooks.hosts import NAMES, find_host
from agent_hooks.runtime import Runtime, open_gate

if TYPE_CHECKING:
    from agent_hooks.cli.setup_plan import SetupPlan


def setup(
    yes: Annotated[bool, typer.Option("--yes", help="Make the changes without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")] = False,
    download: Annotated[
        bool, typer.Option("--download", help="Download models without asking. --yes alone never does.")
    ] = False,
    repo: RepoOption = None,
    host: Annotated[
        list[str] | None,
        typer.Option(
            "--host",
            metavar="HOST",
            help=f"Connect only this agent: {', '.join(NAMES)}. Can be repeated.",
            autocompletion=lambda: list(NAMES),
        ),
    ] = None,
    also: Annotated[
        list[str] | None,
        typer.Option(
            "--with",
            metavar="HOOK",
            help="Also turn on this hook if it passes. One that comes with a warning needs this, or a yes.",
        ),
    ] = None,
) -> None:
    """Score the hooks, turn on those that pass, and connect your agents.

    The hooks are scored on your past sessions in this repository. You see every change before it is made, and
    `agent-hooks uninstall --all` undoes them all. It is safe to run again.

    Example: agent-hooks setup --dry-run
    """
    from agent_hooks.cli.advice import warning_for
    from agent_hooks.cli.setup_plan import hooks_to_score, make_plan
    from agent_hooks.evaluate.replay.harness import ReplayOptions
    from agent_hooks.evaluate.replay.run import run_replay
    from agent_hooks.evaluate.report.scorecard import print_scorecard
    from agent_hooks.hosts.setup import present_hosts

    named = [find_host(name) for name in dict.fromkeys(host or ())]
    opened = open_gate(repo)
    gate, hosts = Gate(opened.repo._replace(folder=""), catalog=opened.catalog), present_hosts()
    print(one_line(f"Repository: {gate.repo.home}"))
    print(f"Agents on this machine: {', '.join(host.name for host in hosts) or 'none found'}")
    wanted = [gate.hook(name).name for name in also or ()]
    names = list(dict.fromkeys([*hooks_to_score(gate), *wanted]))
    may_ask = sys.stdin.isatty() and not (yes or dry_run)  # a piped yes is for the changes
    _offer_downloads(gate, names, agreed=download and not dry_run, may_ask=may_ask)
    print(flush=True)
    report = run_replay([gate], ReplayOptions(names=names, leaves_receipts=False))
    print_scorecard(report)

    def is_agreed(name: str) -> bool:
        question = f"\n{name} passes. {one_line(warning_for(gate, name))}\nTurn it on?"
        return name in wanted or (may_ask and bool(_ask(question)))

    plan = make_plan(gate, report, named or hosts, is_agreed, hosts_are_named=bool(named))
    if may_ask and not named:
        _choose_agents(plan)
    print("", *plan.describe(), sep="\n")
    if dry_run:
        print(*plan.where_hooks_act(), "\nThis was a dry run, so nothing was changed.", sep="\n")
        return
    plan.check()
    if has_changes := plan.has_changes:
        agreed = yes or _ask("\nMake these changes?")
        if agreed is None:
            raise Refusal("nothing was changed, since there was no answer: add --yes to run with no terminal")
        if not agreed:
            print("Nothing was changed.")
            return
    plan.apply()
    if has_changes:
        print("\nDone.")
    print(*plan.afterword(), sep="\n")


def _choose_agents(plan: "SetupPlan") -> None:
    """Ask about each agent that is not connected yet, unless the plan has only one agent."""
    if len(plan.installs) < 2:
        return
    new = [install.host.name for install in plan.installs if not install.host.hook_files(None)]
    if new:
        print()
    declined = [name for name in new if not _ask(f"Connect {name}?", default=True)]
    plan.installs = [install for install in plan.installs if install.host.name not in declined]


def _offer_downloads(gate: Gate, names: list[str], *, agreed: bool, may_ask: bool) -> None:
    from agent_hooks.plugin_loader import load_hook

    runtime = Runtime(gate)
    for name in names:
        missing = load_hook(gate.catalog[name]).downloads
        for download in missing(runtime) if missing else ():
            if not (agreed or (may_ask and _ask(f"Download {download.description}?"))):
                print(f"Going on without {download.description}. `agent-hooks setup --download` gets it.")
                continue
            try:
                download.fetch()
                print(f"Downloaded {download.description}.")
            except InputError as error:
                runtime.warn(f"going on without {download.description}: {error}")


def _ask(question: str, *, default: bool = False) -> bool | None:
    """The user's yes or no, or None if the input has ended."""
    try:
        answer = input(f"{question} [{'Y/n' if default else 'y/N'}] ").strip().lower()
        return answer in ("y", "yes") if answer else default
    except EOFError:
        print()
        return None
