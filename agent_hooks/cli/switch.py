"""`enable` and `disable`."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from agent_hooks.base.errors import InputError, Refusal
from agent_hooks.base.options import RepoOption
from agent_hooks.base.terminal import one_line
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.settings import ENABLED
from agent_hooks.gate.states import State, repo_option
from agent_hooks.gate.verdicts import overrule_verdict
from agent_hooks.runtime import open_gate

_Name = Annotated[str, typer.Argument(metavar="NAME", help="A hook that `agent-hooks status` lists.")]
_Shared = Annotated[bool, typer.Option("--shared", help="Write the repository's file, for a team to commit.")]


def enable(
    name: _Name,
    force: Annotated[
        bool, typer.Option("--force", help="Turn it on even if it has not passed its trial.")
    ] = False,
    shared: _Shared = False,
    repo: RepoOption = None,
    holdout: Annotated[
        int | None,
        typer.Option(
            metavar="PERCENT",
            min=0,
            max=100,
            help="Keep it off in this share of sessions, chosen at random, so that `impact` can compare. 0 stops that.",
        ),
    ] = None,
) -> None:
    """Turn a hook on, if it passes its trial.

    The trial scores it on your past sessions, and runs now unless it has already run with these settings.

    Example: agent-hooks enable NAME --holdout 50
    """
    from agent_hooks.base.transaction import all_or_nothing
    from agent_hooks.cli.advice import warning_for
    from agent_hooks.cli.changes import changing_settings
    from agent_hooks.cli.compaction import set_sizes, sets_size
    from agent_hooks.gate.sharing import share
    from agent_hooks.gate.switches import shared_file, switch
    from agent_hooks.gate.team import read_team_file

    gate = open_gate(repo)
    gate.hook(name)
    if gate.status(name).state is State.NO_EFFECT:
        raise Refusal(f"{name} cannot be enabled: {gate.status(name).cause}")
    if shared and sets_size(gate, name):
        raise InputError(f"{name} changes what an agent remembers, so each person enables it: drop --shared")
    if shared:
        shared_file(gate.repo)
        read_team_file(gate.repo)
    if not force:
        _require_pass(Gate(gate.repo._replace(folder=""), catalog=gate.catalog), name)
    was_worse = gate.status(name).state is State.WORSE
    with changing_settings(gate.repo), all_or_nothing():
        file = switch(gate, name, on=True, force=force, shared=shared, holdout=holdout)
        overrule_verdict(gate.repo, name)
        team_file_changed = shared and share(gate, name, holdout)
        gate = Gate(gate.repo, catalog=gate.catalog)
        changes = set_sizes(gate) if sets_size(gate, name) else []
    _confirm(gate, name, file, on=True, shared=shared)
    _print_lines(changes)
    if was_worse:
        print(
            "`impact` had found sessions worse with it on, and turns it off again if more sessions show the same."
        )
    if shared:
        _explain_sharing(gate, name, team_file_changed, force=force)
    _explain_holdout(gate, name)
    _explain_where_it_acts(gate, name)
    if warning := warning_for(gate, name):
        print(one_line(warning))


def disable(name: _Name, shared: _Shared = False, repo: RepoOption = None) -> None:
    """Turn a hook off. The result of its trial is kept.

    Example: agent-hooks disable NAME
    """
    from agent_hooks.base.transaction import all_or_nothing
    from agent_hooks.cli.changes import changing_settings
    from agent_hooks.cli.compaction import sets_size
    from agent_hooks.compaction.apply import check_restored, update_sizes
    from agent_hooks.gate.switches import switch

    gate = open_gate(repo)
    gate.hook(name)
    with changing_settings(gate.repo), all_or_nothing():
        file = switch(gate, name, on=False, force=False, shared=shared)
        gate = Gate(gate.repo, catalog=gate.catalog)
        changes = update_sizes(gate) if sets_size(gate, name) else []
    _confirm(gate, name, file, on=False, shared=shared)
    _print_lines(changes)
    if sets_size(gate, name) and not gate.active("compact"):
        check_restored(repo=gate.repo)


def _print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(one_line(line))


def _require_pass(gate: Gate, name: str) -> None:
    """Run the trial if its result is missing or may have changed, and raise `Refusal` unless it is a pass."""
    from agent_hooks.cli.advice import acceptable_result, next_step, why_score_again

    if gate.status(name).passed:
        return
    if gate.status(name).trial_state is State.FAILED and not why_score_again(gate, name):
        step = f"`replay-eval --hook {name}{repo_option(gate.repo)}` scores it again. "
    else:
        _run_trial(gate, name)
        step = f"{next_step(gate, name)} " if acceptable_result(gate, name) else ""
    if not (status := gate.status(name)).passed:
        cause = (
            "it failed its trial"
            if status.trial_state is State.FAILED
            else "there are too few sessions to score it"
        )
        raise Refusal(f"{name} was not enabled: {cause}. {step}`--force` enables it anyway.")


def _run_trial(gate: Gate, name: str) -> None:
    from agent_hooks.evaluate.replay.harness import ReplayOptions
    from agent_hooks.evaluate.replay.run import run_replay
    from agent_hooks.evaluate.report.scorecard import print_scorecard

    report = run_replay([gate], ReplayOptions(names=[name]))
    result = report.hooks[name]
    step, result.gate = result.gate, ""  # it would tell the user to run this very command
    with contextlib.suppress(BrokenPipeError):
        print_scorecard(report)
    if result.source == "sessions" and result.verdict != "insufficient" and not result.receipt:
        raise Refusal(f"{name} was not enabled. {step} `--force` enables it anyway.")


def _explain_where_it_acts(gate: Gate, name: str) -> None:
    from agent_hooks.cli.compaction import sets_size, size_lines
    from agent_hooks.cli.failed_calls import reach_by_agent
    from agent_hooks.hosts import installed_hosts
    from agent_hooks.plugin_loader import load_hook

    entry, connected = gate.catalog[name], installed_hosts(gate.repo)
    if sets_size(gate, name):
        _print_lines(size_lines(gate))
        return
    if "decide" in entry.offers and (agents := reach_by_agent(connected)):
        print("Where it acts:", *(f"  {one_line(reach.text)}" for reach in agents.values()), sep="\n")
    elif acts := load_hook(entry).acts:
        print(f"Where it acts: {acts}")
    for other in entry.uses:
        if not gate.is_active(other):
            command = f"agent-hooks enable {other}{repo_option(gate.repo)}"
            print(one_line(f"It works through {other}, which is off. Next: `{command}`."))
    if not connected:
        print("No agent is connected yet. Next: `agent-hooks install HOST`, such as claude-code.")


def _explain_sharing(gate: Gate, name: str, team_file_changed: bool, *, force: bool) -> None:
    from agent_hooks.gate.sharing import shared_result
    from agent_hooks.gate.team import team_file

    if team_file_changed:
        print(one_line(f"Wrote {team_file(gate.repo)}. Commit both files."))
    if force:
        print("--force is personal: it is in your own config, and does not turn the hook on for colleagues.")
    if shared_result(gate, name):
        print("Colleagues who have too few sessions can accept the shared result in `agent-hooks setup`.")


def _explain_holdout(gate: Gate, name: str) -> None:
    if percent := gate.holdout(name):
        print(
            f"It stays off in {percent}% of this repository's new sessions. `agent-hooks impact` compares them."
        )
        hook = gate.catalog[name]
        if "compact" in hook.offers:
            print(
                "Only pi, opencode and Python loops take a size for one session. In other agents it stays on."
            )
        if "tools" in hook.offers:
            elsewhere = (
                "it stays on, and is not compared" if hook.needs_tools else "only its text is held out"
            )
            print(f"Only Claude Code tells tools which session they are in. In other agents {elsewhere}.")


def _confirm(gate: Gate, name: str, file: Path, *, on: bool, shared: bool) -> None:
    status = gate.status(name)
    everywhere = "in every repository that has no setting of its own"
    scope = everywhere if gate.catalog[name].user_wide and not shared else f"in {gate.repo.home}"
    if status.enabled != on:
        origin = gate.config.origins[name, ENABLED.name]
        print(one_line(f"Wrote {file}, but {origin} overrides it: {name} is still {'off' if on else 'on'}."))
    elif on:
        print(one_line(f"{name} is on {scope} ({status.reason}). Wrote {file}."))
    else:
        print(one_line(f"{name} is off {scope}. Wrote {file}."))
