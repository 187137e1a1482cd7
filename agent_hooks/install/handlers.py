"""Adding and removing our handlers in a host's table of hooks, whether its file is JSON or TOML."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agent_hooks.install.edits import Edit
from agent_hooks.install.program import hook_program

_COMMAND_KEYS = ("command", "shell", "bash", "powershell")


class Handler(NamedTuple):
    """One of our handlers, found in a file."""

    keys: list[Any]
    """The path to it from the top of the file."""
    entry_keys: list[Any]
    """The path to remove it by: that of its whole group, if the group has no other handler."""
    commands: dict[str, Any]
    program: str


class HooksEdit(Edit):
    """One handler under each of some events. A subclass reads and writes the file's syntax.

    `events` gives each event's matcher, or "". The first event is the one that carries the prompt.
    """

    def __init__(self, path: Path, events: Mapping[str, str], handler: Mapping[str, Any]) -> None:
        super().__init__(path)
        self._events = events
        self._handler = handler
        self._commands = _command_fields(handler)

    def is_in(self, text: str) -> bool:
        return all(
            [each.commands for each in self._ours(text, event)] == [self._commands] for event in self._events
        )

    def works_in(self, text: str) -> bool:
        return bool(self._ours(text, next(iter(self._events))))

    def add(self, text: str) -> str:
        # No handler moves, and a new one goes last, since Codex remembers by position which ones are trusted.
        for event, matcher in self._events.items():
            while len(ours := self._ours(text, event)) > 1:
                text = self._remove_handler(text, ours[-1], [])
            if not ours:
                text = self._append_entry(text, event, self._entry(matcher))
            elif ours[0].commands != self._commands:
                text = self._update_commands(text, ours[0])
        return text

    def remove(self, text: str, keep: list[list[str]]) -> str:
        for event in self._events:
            while ours := self._ours(text, event):
                text = self._remove_handler(text, ours[-1], keep)
        return text

    def programs(self, text: str) -> list[str]:
        return [each.program for event in self._events for each in self._ours(text, event)]

    def _ours(self, text: str, event: str) -> list[Handler]:
        return find_handlers(event, self._entries(text, event))

    def _entry(self, matcher: str) -> dict[str, Any]:
        """A group that holds only our handler."""
        return ({"matcher": matcher} if matcher else {}) | {"hooks": [dict(self._handler)]}

    @abstractmethod
    def _entries(self, text: str, event: str) -> list[Any]:
        """What the file lists for an event."""

    @abstractmethod
    def _append_entry(self, text: str, event: str, entry: dict[str, Any]) -> str: ...

    @abstractmethod
    def _update_commands(self, text: str, handler: Handler) -> str:
        """Give a handler of ours the current commands, and no others."""

    @abstractmethod
    def _remove_handler(self, text: str, handler: Handler, keep: list[list[str]]) -> str: ...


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
            commands = _command_fields(handler) if isinstance(handler, dict) else {}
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


def _command_fields(handler: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that say what a handler runs. `install` keeps these current, and leaves the rest to the user."""
    return {key: handler[key] for key in _COMMAND_KEYS if key in handler}
