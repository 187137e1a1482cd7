"""The prompt size at which the active hooks want an agent to compact."""

from collections.abc import Collection

from agent_hooks.gate.gate import Gate
from agent_hooks.plugin_loader import load_hook
from agent_hooks.runtime import Runtime


def wanted_size(gate: Gate, host: str = "", held_out: Collection[str] = ()) -> int | None:
    """The lowest size that an active hook asks for. Unless forced, a hook acts only in hosts that it was scored on."""
    sizes = []
    for entry in gate.active("compact"):
        status = gate.status(entry.name)
        is_scored = not host or status.forced or (status.receipt and host in status.receipt.hosts)
        if is_scored and entry.name not in held_out and (compact_at := load_hook(entry).compact_at):
            sizes.append(compact_at(Runtime(gate)))
    return min(sizes, default=None)
