"""The agents that the suite plugs into. Each has a module with a `HOST` here, and one in `events`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_hooks.base.repo import Repo
    from agent_hooks.hosts.host import Host

NAMES = ("claude-code", "codex", "pi", "opencode", "gemini-cli", "copilot-cli", "cursor")


def find_host(name: str) -> "Host":
    from importlib import import_module

    from agent_hooks.base.errors import InputError

    if name not in NAMES:
        raise InputError(f"there is no host {name!r}; choose from {', '.join(NAMES)}")
    host: Host = import_module(f"{__name__}.{name.replace('-', '_')}").HOST
    return host


def installed_hosts(repo: "Repo") -> list[str]:
    """The hosts that call the suite in this repository, through the user's files or the repository's."""
    return [name for name in NAMES if find_host(name).installs(repo)]
