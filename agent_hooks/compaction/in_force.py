"""The size at which each agent compacts in a repository: with the suite, for `status`, and without it, for replay."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from agent_hooks.base.errors import Refusal
from agent_hooks.compaction.agents import SIZE_SETTINGS, opencode_compacts
from agent_hooks.compaction.apply import plan_size
from agent_hooks.compaction.record import SizeRecord, load_record, record_file
from agent_hooks.gate.gate import Gate
from agent_hooks.hosts import NAMES, find_host
from agent_hooks.live.compaction_size import wanted_size
from agent_hooks.live.holdout import SIZE_BY_SESSION
from agent_hooks.simulation import AgentSize, Sample


class SizeInForce(NamedTuple):
    host: str
    tokens: int | None
    """None if it is the agent's default, which depends on the model, or if the agent never compacts."""
    text: str
    """A sentence with no subject, as in "compacts at 200,000 tokens"."""
    is_problem: bool = False


def describe_sizes(gate: Gate, hosts: Iterable[str]) -> list[SizeInForce]:
    """For these hosts, and for any other in which the suite has set a size."""
    record = load_record(record_file(gate.repo))
    names = dict.fromkeys([*hosts, *(each.host for each in record.applied)])
    return [
        _in_settings(gate, record, host) if host in SIZE_SETTINGS else _without_setting(gate, host)
        for host in names
    ]


class Baseline:
    """When each session's agent would compact today if the suite had set nothing."""

    def __init__(self, gate: Gate) -> None:
        self._record = record = load_record(record_file(gate.repo))
        self._user_size = cache(lambda host: SIZE_SETTINGS[host].user_size(gate.repo, record.read_original))

    def of(self, sample: Sample) -> AgentSize | None:
        """None if only the log could tell, and the suite had changed when that session compacted."""
        was_on = self._record.was_on(sample.started)
        if sample.host not in SIZE_SETTINGS:
            can_change = sample.host in SIZE_BY_SESSION or sample.host not in NAMES  # or it is a Python loop
            return None if was_on and can_change else AgentSize(can_change=can_change)
        setting, chosen = SIZE_SETTINGS[sample.host], self._user_size(sample.host)
        if chosen and math.isinf(chosen.tokens):
            return AgentSize(can_change=False)
        tokens = setting.default(sample.model, sample.largest_prompt)
        # A size above the default has an effect only with a model that can take such a prompt.
        if chosen and (chosen.tokens < tokens or sample.largest_prompt > tokens):
            tokens = round(chosen.tokens)
        return AgentSize(tokens)


def _in_settings(gate: Gate, record: SizeRecord, host: str) -> SizeInForce:
    setting, wanted = SIZE_SETTINGS[host], wanted_size(gate, host)
    path = str(setting.file(gate.repo).resolve())
    ours = next((each for each in record.applied if each.setting.path == path), None)
    if ours and ours.setting.is_in_place():
        text = f"compacts at {ours.tokens:,} tokens, set in {path}"
        if objection := setting.objection(gate.repo, ours.tokens, record.read_original):
            return SizeInForce(host, ours.tokens, f"{text}, though {objection}: run {_command(gate)}", True)
        if wanted != ours.tokens:
            cause = f"it should be {wanted:,}" if wanted else "the hook is off"
            return SizeInForce(host, ours.tokens, f"{text}, though {cause}: run {_command(gate)}", True)
        return SizeInForce(
            host, ours.tokens, text + ", if you trust this project there" * setting.needs_trust
        )
    tokens, text = None, "compacts at its default size"
    if chosen := setting.user_size(gate.repo):
        tokens = None if math.isinf(chosen.tokens) else round(chosen.tokens)
        text = f"compacts at {tokens:,} tokens" if tokens else "never compacts"
        text += f", by {chosen.source}"
    if wanted is None or (chosen and (tokens or 0) <= wanted):
        return SizeInForce(host, tokens, text + ("" if wanted else _why_not(gate)))
    try:
        plan_size(gate.repo, record, host, wanted)
    except Refusal as reason:
        return SizeInForce(host, tokens, f"{text}, since {reason}")
    return SizeInForce(host, tokens, f"{text}: run {_command(gate)} to set {wanted:,}", True)


def _without_setting(gate: Gate, host: str) -> SizeInForce:
    default = "compacts at its own size"
    if host not in SIZE_BY_SESSION:
        return SizeInForce(host, None, f"{default}, and has no setting that changes it")
    if host == "opencode" and not opencode_compacts(gate.repo):
        return SizeInForce(host, None, "never compacts, by your settings")
    if (wanted := wanted_size(gate, host)) is None:
        return SizeInForce(host, None, default + _why_not(gate))
    agent = find_host(host)
    files = [file for root in agent.installs(gate.repo) for file in agent.hook_files(root)]
    if not any(b"compact_at" in file.read_bytes() for file in files):
        step = f"run `agent-hooks install {host}` to add today's plugin"
        return SizeInForce(host, None, f"{default}: {step}", True)
    return SizeInForce(
        host, wanted, f"compacts at {wanted:,} tokens or its own lower size, through our plugin"
    )


def _why_not(gate: Gate) -> str:
    return ", since none of its sessions here was scored" if gate.active("compact") else ""


def _command(gate: Gate) -> str:
    """The command that brings the agents' settings into line with the gate."""
    active = gate.active("compact")
    hooks = active or [hook for hook in gate.hooks if "compact" in hook.offers]
    force = " --force" if active and gate.status(active[0].name).forced else ""
    return f"`agent-hooks {'enable' if active else 'disable'} {hooks[0].name}{force}`"
