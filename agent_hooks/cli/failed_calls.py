"""Whether each agent's failed model calls reach the hooks that decide on them, when it is started as usual."""

from collections.abc import Collection
from typing import NamedTuple

from agent_hooks.hosts import NAMES, find_host
from agent_hooks.hosts.host import Host, NoRoute
from agent_hooks.hosts.setup import is_present
from agent_hooks.install.program import NAME


class Reach(NamedTuple):
    """Whether such a hook acts in one agent."""

    acts: bool
    text: str
    """The same in words, starting with "in HOST" or "not in HOST"."""
    command: str = ""
    """The command that makes it act there."""


def reach_by_agent(connected: Collection[str]) -> dict[str, Reach]:
    """For each agent that is connected, or is on this machine."""
    hosts = [host for host in map(find_host, NAMES) if host.name in connected or is_present(host)]
    return {host.name: _reach(host, host.name in connected) for host in hosts}


def _reach(host: Host, is_connected: bool) -> Reach:
    name = host.name
    if host.recover and is_connected:
        return Reach(True, f"in {name}, however you start it.")
    if host.recover:
        command = f"{NAME} install {name}"
        return Reach(False, f"not in {name} until you run `{command}`.", command)
    if not host.route:
        return Reach(False, f"not in {name}, which gives no access to its model calls.")
    command, text = f"{NAME} run {name}", f"not in {name} as usually started."
    try:
        objection = host.route([]).objection
    except (NoRoute, OSError) as error:
        return Reach(False, f"{text} `{command}` would change that, but {error}.", command)
    if objection:
        command += " --force-gateway"
        return Reach(False, f"{text} It takes `{command}`, since {objection}.", command)
    return Reach(False, f"{text} Start it with `{command}`.", command)
