"""The size at which each agent compacts in a repository now, in words for `status` and `doctor`."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from agent_hooks.base.errors import Refusal
from agent_hooks.compaction.agents import SIZE_SETTINGS, opencode_compacts
from agent_hooks.compaction.apply import plan_size
from agent_hooks.compaction.record import SizeRecord, record_of
from agent_hooks.gate.gate import Gate
from agent_hooks.hosts import find_host
from agent_hooks.live.compaction_size import wanted_size
from agent_hooks.live.holdout import SIZE_BY_SESSION


class SizeInForce(NamedTuple):
    host: str
    tokens: int | None
    """None if it is the agent's default, which depends on the model, or if the agent never compacts."""
    text: str
    """A sentence with no subject, as in "compacts at 200,000 tokens"."""
    is_problem: bool = False


def describe_sizes(gate: Gate, hosts: Iterable[str]) -> list[SizeInForce]:
    """For these hosts, and for any other in which the suite has set a size."""
    record = record_of(gate.repo)
    names = dict.fromkeys([*hosts, *(each.host for each in record.applied)])
    return [
        _in_settings(gate, record, host) if host in SIZE_SETTINGS else _without_setting(gate, host)
        for host in names
    ]


def _in_settings(gate: Gate, record: SizeRecord, host: str) -> SizeInForce:
    setting, wanted = SIZE_SETTINGS[host], wanted_size(gate, host)
    ours = record.applied_to(setting.file(gate.repo))
    if ours and ours.setting.is_in_place():
        text = f"compacts at {ours.tokens:,} tokens or its model's lower limit, set in {ours.setting.path}"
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
    if wanted is None or (chosen and (chosen.is_binding or (tokens or 0) <= wanted)):
        return SizeInForce(host, tokens, text + ("" if wanted else _why_not(gate)))
    try:
        plan_size(gate.repo, record, host, wanted)
    except Refusal as reason:
        return SizeInForce(host, tokens, f"{text}, since {reason}")
    return SizeInForce(host, tokens, f"{text}: run {_command(gate)} to set {wanted:,}", host in record.hosts)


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
    name = next(
        iter(gate.active("compact") or [hook for hook in gate.hooks if "compact" in hook.offers])
    ).name
    status = gate.status(name)
    if status.active:
        return f"`agent-hooks enable {name}{' --force' * status.forced}`"
    return f"`replay-eval --hook {name}`" if status.enabled else f"`agent-hooks disable {name}`"
