"""`enable` and `disable`."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from agent_hooks._base.errors import Refusal
from agent_hooks._base.options import RepoOption
from agent_hooks._base.terminal import one_line
from agent_hooks._gate.gate import Gate
from agent_hooks._gate.settings import ENABLED
from agent_hooks._runtime import Runtime

_Name = Annotated[str, typer.Argument(metavar="NAME", help="A hook that `agent-hooks status` lists.")]
_Shared = Annotated[bool, typer.Option("--shared", help="Write the repository's file, for a team to commit.")]


def enable(
    name: _Name,
    force: Annotated[bool, typer.Option("--force", help="Switch it on without a passing receipt.")] = False,
    shared: _Shared = False,
    repo: RepoOption = None,
) -> None:
    """Switch a hook on, if it passes its trial.

    The trial is run now if there is no receipt for the present settings.

    Example: agent-hooks enable NAME
    """
    from agent_hooks._gate.switches import shared_file, switch
    from agent_hooks._hosts import installed_hosts
    from agent_hooks._plugins import load_hook

    gate = Runtime.open(repo)._gate
    entry = gate.hook(name)
    if shared:
        shared_file(gate.repo)
    if not force:
        _require_pass(Gate(gate.repo._replace(folder=""), catalog=gate.catalog), name)
    _confirm(gate, name, switch(gate, name, on=True, force=force, shared=shared), on=True, shared=shared)
    if acts := load_hook(entry).acts:
        print(f"Where it acts: {acts}")
    for other in entry.uses:
        if not gate.is_active(other):
            print(f"It works through {other}, which is off. Next: `agent-hooks enable {other}`.")
    if not installed_hosts(gate.repo):
        print("No agent is connected yet. Next: `agent-hooks install HOST`, such as claude-code.")


def disable(name: _Name, shared: _Shared = False, repo: RepoOption = None) -> None:
    """Switch a hook off. Its receipt is kept.

    Example: agent-hooks disable NAME
    """
    from agent_hooks._gate.switches import switch

    gate = Runtime.open(repo)._gate
    gate.hook(name)
    _confirm(gate, name, switch(gate, name, on=False, force=False, shared=shared), on=False, shared=shared)


def _require_pass(gate: Gate, name: str) -> None:
    receipt = gate.standing(name).receipt
    again = f"`replay-eval --hook {name}` scores it again, and "
    if receipt is None or receipt.verdict == "insufficient":
        from agent_hooks._replay.harness import Request
        from agent_hooks._replay.run import run_replay
        from agent_hooks._report.scorecard import print_scorecard

        report = run_replay([gate], Request(names=[name]))
        result = report.hooks[name]
        step, result.gate = result.gate, ""  # the next step is the one being taken
        with contextlib.suppress(BrokenPipeError):
            print_scorecard(report)
        if result.source == "sessions" and result.verdict != "insufficient" and not result.receipt:
            raise Refusal(f"{name} was not enabled. {step} `--force` enables it anyway.")
        receipt, again = gate.standing(name).receipt, ""
    if receipt is None or receipt.verdict != "pass":
        failed = receipt is not None and receipt.verdict == "fail"
        cause = "it failed its trial" if failed else "your sessions did not give it a passing receipt"
        raise Refusal(f"{name} was not enabled: {cause}. {again}`--force` enables it anyway.")


def _confirm(before: Gate, name: str, file: Path, *, on: bool, shared: bool) -> None:
    gate = Gate(before.repo, catalog=before.catalog)
    standing = gate.standing(name)
    everywhere = "in every repository that has no setting of its own"
    scope = everywhere if gate.catalog[name].user_wide and not shared else f"in {gate.repo.home}"
    if standing.enabled != on:
        origin = gate.config.origins[name, ENABLED.name]
        print(one_line(f"Wrote {file}, but {origin} overrides it: {name} is still {'off' if on else 'on'}."))
    elif on:
        print(one_line(f"{name} is on {scope} ({standing.reason}). Wrote {file}."))
    else:
        print(one_line(f"{name} is off {scope}. Wrote {file}."))
