"""Our hooks and our MCP server in a host's JSON files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agent_hooks.install import jsonc
from agent_hooks.install.edits import Edit
from agent_hooks.install.handlers import Handler, HooksEdit
from agent_hooks.install.program import NAME, server_program


class _JsonEdit(Edit):
    _last_commas = False
    """Whether the host allows a comma after the last item."""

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


class CommandHooks(HooksEdit, _JsonEdit):
    """Hooks in groups, as Claude Code, Codex and Gemini CLI list them."""

    def containers(self, text: str) -> list[list[str]]:
        return self._present(text, ["hooks"], *(["hooks", event] for event in self._events))

    def _entries(self, text: str, event: str) -> list[Any]:
        return self._get(text, ["hooks", event], list) or []

    def _append_entry(self, text: str, event: str, entry: dict[str, Any]) -> str:
        return self._put(text, ["hooks", event], None, entry)

    def _update_commands(self, text: str, handler: Handler) -> str:
        for key, value in self._commands.items():
            if key in handler.commands:
                text = jsonc.replace(text, [*handler.keys, key], value)
            else:
                text = jsonc.append(text, handler.keys, key, value)
        for key in handler.commands.keys() - self._commands.keys():
            text = jsonc.remove(text, [*handler.keys, key])
        return text

    def _remove_handler(self, text: str, handler: Handler, keep: list[list[str]]) -> str:
        return self._take(text, handler.entry_keys, keep)


class FlatHooks(CommandHooks):
    """Hooks as Copilot CLI and Cursor list them: with no groups, in a file that states its version."""

    def add(self, text: str) -> str:
        if "version" not in self._get(text, []):
            text = self._put(text, [], "version", 1)
        return super().add(text)

    def remove(self, text: str, keep: list[list[str]]) -> str:
        rest = super().remove(text, keep)
        if rest != text and self._get(rest, []) == {"version": 1} and ["version"] not in keep:
            return self._take(rest, ["version"], keep)
        return rest

    def containers(self, text: str) -> list[list[str]]:
        return [*super().containers(text), *self._present(text, ["version"])[1:]]

    def _entry(self, matcher: str) -> dict[str, Any]:
        return dict(self._handler)


class McpServer(_JsonEdit):
    """Our entry in a table of MCP servers."""

    holds_hooks = False

    def __init__(
        self, path: Path, table: str, entry: Mapping[str, Any], *, last_commas: bool = False
    ) -> None:
        super().__init__(path)
        self._last_commas = last_commas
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
