"""What `install` puts into a host's files. Each edit turns text into text, and touches no disk."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agent_hooks._install import jsonc
from agent_hooks._install.program import NAME, hook_program, server_program

_MENTION = re.compile(rf"{NAME}\S* hook \w|(?m:^)const PROGRAM = ".encode())
"""A hook's command, or a shim."""


class Edit(ABC):
    """Methods raise `ValueError` for a file that they cannot make sense of. A missing file is ""."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def is_mentioned(self) -> bool:
        """Whether the file seems to call the suite. It is not parsed, so this works on a broken one."""
        try:
            return bool(_MENTION.search(self.path.read_bytes()))
        except OSError:
            return False

    @abstractmethod
    def is_in(self, text: str) -> bool:
        """Whether the file has it, as this release would write it."""

    @abstractmethod
    def add(self, text: str) -> str:
        """The text with it. An older entry is updated where it stands, and keeps what the user added to it."""

    @abstractmethod
    def remove(self, text: str, keep: list[list[str]]) -> str:
        """The text without it, and without the containers that this empties, except those in `keep`."""

    @abstractmethod
    def programs(self, text: str) -> list[str]:
        """The executable that each of our entries starts."""

    def containers(self, text: str) -> list[list[str]]:
        """The key paths that the edit goes into and that the file already has."""
        return []


class Shim(Edit):
    """A whole file of ours."""

    def __init__(self, path: Path, source: str) -> None:
        super().__init__(path)
        self._source = source

    def is_in(self, text: str) -> bool:
        return text.replace("\r\n", "\n") == self._source

    def add(self, text: str) -> str:
        if text.strip() and not self.programs(text):
            raise ValueError("it exists, and the suite did not write it")
        return self._source

    def remove(self, text: str, keep: list[list[str]]) -> str:
        return "" if self.programs(text) else text

    def programs(self, text: str) -> list[str]:
        return [jsonc.parse(path) for path in re.findall(r'^const PROGRAM = (".*");', text, re.MULTILINE)]


class _JsonEdit(Edit):
    def __init__(self, path: Path, *, last_commas: bool = False) -> None:
        super().__init__(path)
        self._last_commas = last_commas

    def _get(self, text: str, keys: list[str], kind: type[Any] = dict) -> Any:
        """The container at `keys`, or None if it is missing or null."""
        value: Any = jsonc.parse(text, last_commas=self._last_commas) if jsonc.has_value(text) else {}
        for depth, key in enumerate(keys):
            if (value := _checked(value, keys[:depth], dict).get(key)) is None:
                return None
        return _checked(value, keys, kind)

    def _present(self, text: str, *paths: list[str]) -> list[list[str]]:
        """The top level of a file that has text, and each of the key paths that it names, even as null."""
        return (
            [[], *(keys for keys in paths if keys[-1] in (self._get(text, keys[:-1]) or {}))] if text else []
        )

    def _put(self, text: str, keys: list[str], key: str | None, value: Any) -> str:
        """Set a key of the object at `keys`, or with no key append to the list there. Make it if need be."""
        if not jsonc.has_value(text):
            text += "{}\n" if text.endswith("\n") or not text.strip("\ufeff") else "\n{}\n"
        container = self._get(text, keys, list if key is None else dict)
        if container is None:
            return self._put(text, keys[:-1], keys[-1], [value] if key is None else {key: value})
        if key is None or key not in container:
            return jsonc.append(text, keys, key, value)
        return text if container[key] == value else jsonc.replace(text, [*keys, key], value)

    def _take(self, text: str, keys: list[Any], keep: list[list[str]]) -> str:
        """Remove the item at `keys`, then each container that is left blank."""
        text, parent = jsonc.remove(text, keys), keys[:-1]
        if parent in keep or not jsonc.is_blank(text, parent):
            return text
        if parent:
            return self._take(text, parent, keep)
        return "" if text.strip() == "{}" else text


def _checked(value: Any, keys: list[str], kind: type[Any]) -> Any:
    if not isinstance(value, kind):
        raise ValueError(
            f"{'.'.join(keys) or 'the top level'} is not {'a list' if kind is list else 'an object'}"
        )
    return value


class _Handler(NamedTuple):
    """One of ours, found in a file."""

    keys: list[Any]
    command: str
    program: str
    alone: bool
    """Whether its group has no other."""


class CommandHooks(_JsonEdit):
    """One handler under each of some events, in the shape that three hosts share."""

    def __init__(self, path: Path, events: tuple[str, ...], command: str, timeout: int) -> None:
        super().__init__(path)
        self._events = events
        self._handler = {"type": "command", "command": command, "timeout": timeout}

    def is_in(self, text: str) -> bool:
        return all(
            [each.command for each in self._ours(text, event)] == [self._handler["command"]]
            for event in self._events
        )

    def add(self, text: str) -> str:
        # No handler moves, and a new one goes last, since Codex keys its trust in each by position.
        for event in self._events:
            if ours := self._ours(text, event):
                text = self._drop(text, ours[1:], [])
                text = jsonc.replace(text, [*ours[0].keys, "command"], self._handler["command"])
            else:
                text = self._put(text, ["hooks", event], None, {"hooks": [self._handler]})
        return text

    def remove(self, text: str, keep: list[list[str]]) -> str:
        for event in self._events:
            while ours := self._ours(text, event):
                text = self._drop(text, ours[-1:], keep)
        return text

    def programs(self, text: str) -> list[str]:
        return [each.program for event in self._events for each in self._ours(text, event)]

    def containers(self, text: str) -> list[list[str]]:
        return self._present(text, ["hooks"], *(["hooks", event] for event in self._events))

    def _drop(self, text: str, handlers: list[_Handler], keep: list[list[str]]) -> str:
        for each in reversed(handlers):
            text = self._take(text, each.keys[:3] if each.alone else each.keys, keep)
        return text

    def _ours(self, text: str, event: str) -> list[_Handler]:
        ours = []
        for number, group in enumerate(self._get(text, ["hooks", event], list) or []):
            if not isinstance(group, dict) or not isinstance(handlers := group.get("hooks"), list):
                continue
            for index, handler in enumerate(handlers):
                if isinstance(handler, dict) and (program := hook_program(handler.get("command"))):
                    keys = ["hooks", event, number, "hooks", index]
                    ours.append(_Handler(keys, handler["command"], program, len(handlers) == 1))
        return ours


class McpServer(_JsonEdit):
    """Our entry in a table of MCP servers."""

    def __init__(
        self, path: Path, table: str, entry: Mapping[str, Any], *, last_commas: bool = False
    ) -> None:
        super().__init__(path, last_commas=last_commas)
        self._table = table
        self._entry = entry

    def is_in(self, text: str) -> bool:
        return self._entry.items() <= (self._get(text, [self._table, NAME]) or {}).items()

    def add(self, text: str) -> str:
        if self._get(text, [self._table, NAME]) is None:
            return self._put(text, [self._table], NAME, self._entry)
        if not self.programs(text):
            raise ValueError(f"another MCP server is named {NAME}")
        for key, value in self._entry.items():
            text = self._put(text, [self._table, NAME], key, value)
        return text

    def remove(self, text: str, keep: list[list[str]]) -> str:
        return self._take(text, [self._table, NAME], keep) if self.programs(text) else text

    def programs(self, text: str) -> list[str]:
        return [program] if (program := server_program(self._get(text, [self._table, NAME]) or {})) else []

    def containers(self, text: str) -> list[list[str]]:
        return self._present(text, [self._table])
