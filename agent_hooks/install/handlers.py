"""Finding our handlers among those that a host's file lists for an event, whether it is JSON or TOML."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from agent_hooks.install.program import hook_program

_COMMAND_KEYS = ("command", "shell", "bash", "powershell")


class Handler(NamedTuple):
    """One of our handlers, found in a file."""

    keys: list[Any]
    """The path to it from the top of the file."""
    entry_keys: list[Any]
    """The path to what goes when it is removed: its whole group, if that has no other handler."""
    commands: dict[str, Any]
    program: str


def find_handlers(event: str, entries: list[Any]) -> list[Handler]:
    """Our handlers among an event's entries, each of which is a handler or a group of them."""
    found = []
    for number, entry in enumerate(entries):
        entry_keys = ["hooks", event, number]
        group = entry.get("hooks") if isinstance(entry, dict) else None
        if isinstance(group, list):
            handlers = [([*entry_keys, "hooks", index], handler) for index, handler in enumerate(group)]
        else:
            handlers = [(entry_keys, entry)]
        for keys, handler in handlers:
            commands = command_fields(handler) if isinstance(handler, dict) else {}
            if program := next(filter(None, map(hook_program, commands.values())), None):
                found.append(Handler(keys, entry_keys if len(handlers) == 1 else keys, commands, program))
    return found


def has_other_handlers(hooks: object) -> bool:
    """Whether a file's table of hooks has any handler that is not ours."""
    events = hooks.items() if isinstance(hooks, dict) else ()
    return any(
        len(entries) > sum(each.entry_keys != each.keys for each in find_handlers(event, entries))
        for event, entries in events
        if isinstance(entries, list)
    )


def command_fields(handler: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that say what a handler runs. `install` keeps these current, and leaves the rest to the user."""
    return {key: handler[key] for key in _COMMAND_KEYS if key in handler}


def new_entry(handler: Mapping[str, Any], matcher: str) -> dict[str, Any]:
    """A group that holds only this handler."""
    return ({"matcher": matcher} if matcher else {}) | {"hooks": [dict(handler)]}
