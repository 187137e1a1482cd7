"""What `setup` would change, worked out from the trials' results before anything is written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from agent_hooks.base.dirs import config_file
from agent_hooks.base.errors import InputError
from agent_hooks.base.terminal import one_line
from agent_hooks.cli.advice import acceptable_result, describe_receipt
from agent_hooks.evaluate.replay.receipt import record_result
from agent_hooks.evaluate.replay.report import HookReport, Report
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import Receipt, save_receipt
from agent_hooks.gate.settings import ENABLED
from agent_hooks.gate.states import State
from agent_hooks.gate.switches import switch
from agent_hooks.hosts import installed_hosts
from agent_hooks.hosts.host import Host
from agent_hooks.hosts.setup import Plan, plan_install
from agent_hooks.plugin_loader import load_hook


@dataclass
class SetupPlan:
    gate: Gate
    results: Mapping[str, HookReport]
    """A receipt can open or shut the gate, so these leave theirs only when the plan is applied."""
    gate_changes: list[str] = field(default_factory=list)
    accept: list[Receipt] = field(default_factory=list)
    enable: list[str] = field(default_factory=list)
    on: list[str] = field(default_factory=list)
    """The hooks that are on afterwards."""
    installs: list[Plan] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What is left as it is, and why."""

    @property
    def has_changes(self) -> bool:
        installs = any(install.changes for install in self.installs)
        return bool(self.gate_changes or self.accept or self.enable or installs)

    def describe(self) -> Iterator[str]:
        yield "Changes:" if self.has_changes else "There is nothing to change."
        for result in self.accept:
            yield f"  Accept your team's result for {result.hook}, until your own sessions give a verdict."
            yield f"    It passed on {describe_receipt(result)}. Anyone who can commit here could have written that."
        yield from (f"  {change}" for change in self.gate_changes)
        for name in self.enable:
            scope = "every repository" if self.gate.catalog[name].user_wide else "this repository"
            yield f"  Enable {name} for {scope}: {one_line(str(config_file()))}"
        for install in self.installs:
            if install.changes:
                yield f"  Install into {install.host.name}: {one_line(', '.join(map(str, install.paths)))}"
        yield from (f"  {one_line(note)}" for note in self.notes)

    def apply(self) -> None:
        for name, scored in self.results.items():
            record_result(self.gate, name, scored)
        for result in self.accept:
            save_receipt(result, self.gate.repo)
        for name in self.enable:
            switch(self.gate, name, on=True, force=False, shared=False)
        self.installs = [install.apply() for install in self.installs]

    def afterword(self) -> Iterator[str]:
        """What the user must still do, and how to undo it all."""
        if not self.on:
            yield "No hook is on. Run `agent-hooks setup` again once you have more sessions."
            return
        yield f"On: {', '.join(self.on)}."
        steps = [f"{install.host.name}: {step}" for install in self.installs for step in install.next_steps()]
        if not self.installs:
            steps.append("Connect an agent with `agent-hooks install HOST`, or call the hooks from Python.")
        if steps:
            yield "\nStill to do:"
            yield from (f"  {one_line(step)}" for step in steps)
        yield "\nAfter some sessions, `agent-hooks impact` shows whether the hooks were used."
        if not any(map(self.gate.holdout, self.on)):
            yield f"To learn whether one helps, add a holdout: `agent-hooks enable {self.on[0]} --holdout 50`."
        yield "\nTo undo it all:"
        yield from (f"  agent-hooks disable {name}" for name in self.on)
        yield from (f"  agent-hooks uninstall {install.host.name}" for install in self.installs)


def hooks_to_score(gate: Gate) -> list[str]:
    """Every hook but the optional ones that the user has not asked for."""
    return [
        hook.name for hook in gate.hooks if gate.status(hook.name).enabled or not load_hook(hook).optional
    ]


def make_plan(gate: Gate, report: Report, hosts: Sequence[Host]) -> SetupPlan:
    plan = SetupPlan(gate, report.hooks)
    for name, result in report.hooks.items():
        _plan_hook(plan, name, result)
    for host in hosts if plan.on else ():
        try:
            plan.installs.append(plan_install(host))
        except InputError as error:  # one agent's broken file must not hold up the others
            plan.notes.append(f"{host.name} is left out: {error}")
    return plan


def _plan_hook(plan: SetupPlan, name: str, result: HookReport) -> None:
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
            plan.notes.append(f"{name} stays on.")
        else:
            plan.gate_changes.append(f"Let {name} run: it is enabled already, and now passes.")
    elif status.active and not shared:
        plan.gate_changes.append(f"Stop {name}: it now fails its trial.")
    elif not (passed or shared):
        failed |= status.trial_state is State.FAILED
        cause = "it failed its trial" if failed else "your sessions give too few cases to judge it"
        plan.notes.append(f"{name} stays off: {cause}.")
    elif reason := _kept_off(gate, name):
        plan.notes.append(f"{name} passes, and stays off: {reason}")
    else:
        plan.on.append(name)
        plan.accept += [shared] if shared else []
        plan.enable += [] if status.enabled else [name]


def _kept_off(gate: Gate, name: str) -> str:
    """Why a hook that passed should not be enabled unasked, or "". After a full undo, the user starts afresh."""
    origin = gate.config.origins.get((name, ENABLED.name))
    if origin is None or gate.status(name).enabled:
        return ""
    if not origin.startswith(str(config_file())):
        return f"{origin} switches it off."
    return (
        f"you disabled it. `agent-hooks enable {name}` switches it on." if installed_hosts(gate.repo) else ""
    )
