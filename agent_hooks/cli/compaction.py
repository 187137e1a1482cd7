"""What `enable`, `setup`, `status` and `doctor` say and do for a hook that sets the size at which agents compact."""

from collections.abc import Iterator

from agent_hooks.compaction.apply import update_sizes
from agent_hooks.compaction.in_force import SizeInForce, describe_sizes
from agent_hooks.gate.gate import Gate
from agent_hooks.hosts import NAMES
from agent_hooks.hosts.setup import present_hosts
from agent_hooks.simulation import CAVEAT

WARNING = f"It changes what your agent remembers: older turns become a summary sooner. {CAVEAT}"


def sets_size(gate: Gate, name: str) -> bool:
    return "compact" in gate.catalog[name].offers


def agents_for(gate: Gate) -> list[str]:
    """The agents on this machine, and those whose sessions an active hook was scored on."""
    receipts = [gate.status(hook.name).receipt for hook in gate.active("compact")]
    found = {host.name for host in present_hosts()}.union(*(each.hosts for each in receipts if each))
    return [name for name in NAMES if name in found]


def set_sizes(gate: Gate) -> list[str]:
    """Set the size in every agent that should have it. Returns a line for each change."""
    return update_sizes(gate, add_to=agents_for(gate))


def sizes_in_force(gate: Gate) -> list[SizeInForce]:
    return describe_sizes(gate, agents_for(gate))


def size_lines(gate: Gate) -> Iterator[str]:
    return (f"{size.host} {size.text}." for size in sizes_in_force(gate))
