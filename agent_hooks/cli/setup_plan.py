"""What `setup` would change, worked out from the trials' results before anything is written."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from agent_hooks.base.dirs import config_file
from agent_hooks.base.errors import InputError, Refusal, describe_error
from agent_hooks.base.files import check_writable
from agent_hooks.base.terminal import one_line, printable
from agent_hooks.base.transaction import all_or_nothing
from agent_hooks.cli.advice import acceptable_result, describe_receipt, warning_for
from agent_hooks.cli.changes import changing_settings
from agent_hooks.cli.compaction import sets_size, size_lines
from agent_hooks.cli.failed_calls import reach_by_agent
from agent_hooks.compaction.agents import SIZE_SETTINGS
from agent_hooks.compaction.apply import plan_size, update_sizes
from agent_hooks.compaction.record import record_of
from agent_hooks.evaluate.replay.receipt import record_result
from agent_hooks.evaluate.replay.report import HookReport, Report
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import Receipt, save_receipt
from agent_hooks.gate.settings import ENABLED
from agent_hooks.gate.states import State, repo_option
from agent_hooks.gate.switches import switch
from agent_hooks.hosts import installed_hosts
from agent_hooks.hosts.host import Host
from agent_hooks.hosts.setup import Plan, plan_install
from agent_hooks.plugin_loader import load_hook


@dataclass
class SetupPlan:
    gate: Gate
    results: Mapping[str, HookReport]
    """The trials' results. Their receipts can turn a hook on or off, so only `apply` saves them."""
    gate_changes: list[str] = field(default_factory=list)
    accept: list[Receipt] = field(default_factory=list)
    enable: list[str] = field(default_factory=list)
    on: list[str] = field(default_factory=list)
    """The hooks that are on afterwards."""
    installs: list[Plan] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)
    """The compaction size to set in each agent that reads it from a file."""
    notes: list[str] = field(default_factory=list)
    """What is left as it is, and why."""

    @property
    def has_changes(self) -> bool:
        installs = any(install.changes for install in self.installs)
        return bool(self.gate_changes or self.accept or self.enable or self.sizes or installs)

    def describe(self) -> Iterator[str]:
        yield "Changes:" if self.has_changes else "There is nothing to change."
        for result in self.accept:
            yield f"  Accept your team's result for {result.hook}, until your own sessions give a verdict."
            yield f"    It passed on {describe_receipt(result)}. Anyone who can commit here could have written that."
        yield from (f"  {change}" for change in self.gate_changes)
        for name in self.enable:
            scope = "every repository" if self.gate.catalog[name].user_wide else "this repository"
            yield f"  Enable {name} for {scope}: {one_line(str(config_file()))}"
        for host, tokens in self.sizes.items():
            file = one_line(str(SIZE_SETTINGS[host].file(self.gate.repo)))
            yield f"  Have {host} compact at {tokens:,} tokens: {file}"
        for install in self.installs:
            if install.changes:
                verb = "Update" if install.host.hook_files(None) else "Connect"
                yield f"  {verb} {install.host.name}: {one_line(', '.join(map(str, install.paths)))}"
        yield from (f"  {one_line(note)}" for note in self.notes)

    def check(self) -> None:
        """Raise `InputError` if the config cannot be written. The agents' files were checked while planning."""
        if self.enable:
            with all_or_nothing():
                check_writable(config_file())

    def apply(self) -> None:
        """Make every change or none."""
        with changing_settings(self.gate.repo), all_or_nothing():
            for name, scored in self.results.items():
                record_result(self.gate, name, scored, must_save=True)
            for result in self.accept:
                save_receipt(result, self.gate.repo)
            for name in self.enable:
                switch(self.gate, name, on=True, force=False, shared=False)
            self.installs = [install.apply() for install in self.installs]
            update_sizes(Gate(self.gate.repo, catalog=self.gate.catalog), add_to=self.sizes)

    def where_hooks_act(self) -> Iterator[str]:
        """For the hooks that decide on failed calls, a line for each agent."""
        connected = {*installed_hosts(self.gate.repo), *(install.host.name for install in self.installs)}
        for name in self._offering("decide"):
            if agents := reach_by_agent(connected):
                yield f"\nWhere {name} acts:"
                yield from (f"  {one_line(reach.text)}" for reach in agents.values())

    def afterword(self) -> Iterator[str]:
        """What is on now, what the user must still do, and how to undo it."""
        where = repo_option(self.gate.repo)
        if not self.on:
            yield one_line(
                f"No hook is on. Run `agent-hooks setup{where}` again once you have more sessions."
            )
            return
        yield f"On: {', '.join(self.on)}."
        yield from self.where_hooks_act()
        if self._offering("compact"):
            yield ""
            yield from map(one_line, size_lines(Gate(self.gate.repo, catalog=self.gate.catalog)))
        if steps := list(self._steps_left()):
            yield "\nStill to do:"
            yield from (f"  {one_line(step)}" for step in steps)
        yield printable(
            f"\nAfter some sessions, `agent-hooks impact{where}` shows whether the hooks were used."
        )
        if not any(map(self.gate.holdout, self.on)):
            command = f"agent-hooks enable {self.on[0]} --holdout 50{where}"
            yield printable(f"To learn whether one helps, keep it off in half of them: `{command}`.")
        yield "\nTo undo it all, from any folder:\n  agent-hooks uninstall --all"
        parts = [
            f"disable {self.on[0]}{where}",
            *(f"uninstall {each.host.name}" for each in self.installs[:1]),
        ]
        yield printable(
            f"To undo only a part, use {' or '.join(f'`agent-hooks {part}`' for part in parts)}, for example."
        )

    def _steps_left(self) -> Iterator[str]:
        for install in self.installs:
            host = install.host
            tools = host.tool_advice(self.gate.repo.root) if self._offering("tools") else ""
            yield from (f"{host.name}: {step}" for step in (*install.next_steps(), tools) if step)
        if not self.installs and not installed_hosts(self.gate.repo):
            yield "Connect an agent with `agent-hooks install HOST`, or call the hooks from Python."

    def _offering(self, offer: str) -> list[str]:
        return [name for name in self.on if offer in self.gate.catalog[name].offers]


def hooks_to_score(gate: Gate) -> list[str]:
    """Every hook but the optional ones that the user has not asked for."""
    return [
        hook.name for hook in gate.hooks if gate.status(hook.name).enabled or not load_hook(hook).optional
    ]


def make_plan(
    gate: Gate,
    report: Report,
    hosts: Sequence[Host],
    is_agreed: Callable[[str], bool],
    *,
    hosts_are_named: bool,
) -> SetupPlan:
    """An agent whose files cannot be changed is left out. If the user named it, that raises `InputError`.

    `is_agreed` asks about a hook that has a warning.
    """
    plan = SetupPlan(gate, report.hooks)
    for name, result in report.hooks.items():
        _plan_hook(plan, name, result, is_agreed)
        if name in plan.on and not gate.is_active(name) and (warning := warning_for(gate, name)):
            plan.notes.append(f"About {name}: {warning}")
    plan.sizes = dict(_sizes_to_set(plan, [host.name for host in hosts]))
    for host in hosts if plan.on else ():
        try:
            install = plan_install(host)
            install.check()
            plan.installs.append(install)
        except (InputError, OSError) as error:
            if hosts_are_named:
                raise InputError(f"{describe_error(error)}. Nothing was changed.") from None
            plan.notes.append(f"{host.name} is left out: {describe_error(error)}.")
    return plan


def _sizes_to_set(plan: SetupPlan, hosts: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Leaves out an agent that has a size already, or cannot take one. `afterword` says why."""
    record = record_of(plan.gate.repo)
    unset = (SIZE_SETTINGS.keys() & hosts) - {each.host for each in record.applied}
    for saving in filter(
        None, (plan.results[name].saving for name in plan.on if plan.results[name].opens_gate)
    ):
        for host in sorted(unset.intersection(saving.hosts)):
            with suppress(Refusal):
                plan_size(plan.gate.repo, record, host, saving.tokens)
                yield host, saving.tokens


def _plan_hook(plan: SetupPlan, name: str, result: HookReport, is_agreed: Callable[[str], bool]) -> None:
    gate = plan.gate
    status = gate.status(name)
    failed = result.verdict == "fail" and result.source == "sessions"
    passed = result.opens_gate or (status.passed and not failed)
    shared = None if passed or failed else acceptable_result(gate, name)
    if status.state in (State.WORSE, State.NO_EFFECT):
        plan.notes.append(f"{name} stays off: {status.cause}. {status.next_step}")
    elif status.enabled and (passed or status.forced):
        plan.on.append(name)
        if status.active:
            plan.notes.append(f"{name} stays on{'' if passed else ', because you forced it'}.")
        else:
            plan.gate_changes.append(f"Let {name} run: it is enabled already, and now passes.")
    elif status.active and not shared:
        plan.gate_changes.append(f"Stop {name}: it now fails its trial.")
    elif not (passed or shared):
        failed |= status.trial_state is State.FAILED
        cause = "it failed its trial" if failed else "there are too few sessions to score it"
        plan.notes.append(f"{name} stays off: {cause}.")
    elif reason := "" if sets_size(gate, name) else _kept_off(gate, name):
        plan.notes.append(f"{name} passes, and stays off: {reason}")
    elif (warning := warning_for(gate, name)) and not is_agreed(name):
        step = f"`agent-hooks setup --with {name}{repo_option(gate.repo)}` turns it on"
        plan.notes += [f"{name} passes, and stays off unless you ask for it: {step}.", warning]
    else:
        plan.on.append(name)
        plan.accept += [shared] if shared else []
        plan.enable += [] if status.enabled else [name]


def _kept_off(gate: Gate, name: str) -> str:
    """Why a hook that passed is left off, or "". An old `disable` no longer counts once no agent is connected."""
    origin = gate.config.origins.get((name, ENABLED.name))
    if origin is None or gate.status(name).enabled:
        return ""
    if not origin.startswith(str(config_file())):
        return f"{origin} turns it off."
    command = f"agent-hooks enable {name}{repo_option(gate.repo)}"
    return f"you disabled it. `{command}` turns it on." if installed_hosts(gate.repo) else ""
