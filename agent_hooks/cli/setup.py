"""`agent-hooks setup`: from a fresh install to hooks that run, in one command."""

import sys
from typing import Annotated

import typer

from agent_hooks.base.errors import InputError, Refusal
from agent_hooks.base.options import RepoOption
from agent_hooks.base.terminal import one_line
from agent_hooks.gate.gate import Gate
from agent_hooks.runtime import Runtime, open_gate


def setup(
    yes: Annotated[bool, typer.Option("--yes", help="Make the changes without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")] = False,
    download: Annotated[
        bool, typer.Option("--download", help="Download models without asking. --yes alone never does.")
    ] = False,
    repo: RepoOption = None,
) -> None:
    """Score the hooks on your sessions, switch on those that pass, and connect your agents.

    It shows each change first, and can be run again.

    Example: agent-hooks setup --dry-run
    """
    from agent_hooks.cli.setup_plan import hooks_to_score, make_plan
    from agent_hooks.evaluate.replay.harness import ReplayOptions
    from agent_hooks.evaluate.replay.run import run_replay
    from agent_hooks.evaluate.report.scorecard import print_scorecard
    from agent_hooks.hosts.setup import present_hosts

    opened = open_gate(repo)
    gate, hosts = Gate(opened.repo._replace(folder=""), catalog=opened.catalog), present_hosts()
    print(one_line(f"Repository: {gate.repo.home}"))
    print(f"Agents on this machine: {', '.join(host.name for host in hosts) or 'none found'}")
    names = hooks_to_score(gate)
    may_ask = sys.stdin.isatty() and not (yes or dry_run)  # a piped yes is for the changes
    _offer_downloads(gate, names, agreed=download and not dry_run, may_ask=may_ask)
    print(flush=True)
    report = run_replay([gate], ReplayOptions(names=names, leaves_receipts=False))
    print_scorecard(report)

    plan = make_plan(gate, report, hosts)
    print("", *plan.describe(), sep="\n")
    if dry_run:
        print("\nThis was a dry run, so nothing was changed.")
        return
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


def _ask(question: str) -> bool | None:
    """None if the input has ended."""
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return None
