"""Our hooks and our MCP server in Codex's TOML file. Each edit is checked by parsing its result."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from agent_hooks.install.agent_files import BOM, parse_toml
from agent_hooks.install.edits import Edit
from agent_hooks.install.handlers import Handler, HooksEdit
from agent_hooks.install.program import NAME, server_program

_TABLE = "mcp_servers"
_SERVER_SECTION = re.compile(
    rf"""(?:^\r?\n)?^[ \t]*\[{_TABLE}\.["']?{NAME}["']?[\].].*\n?(?:(?![ \t]*\[).+\n?|\n)*""", re.M
)
_SECTION = re.compile(r"(?:^\r?\n)?^[ \t]*\[.*\n?(?:(?!(?:\r?\n)?[ \t]*\[)(?:.+\n?|\n))*", re.M)
"""A header with the empty line before it, and the lines up to the next such header."""
_COMMENTS = re.compile(r"(?:^[ \t\r]*\n)*(?:^[ \t]*#.*\n?|\Z)", re.M)


class TomlServer(Edit):
    """A section at the end of the file where that is valid, and else a key in the user's inline table."""

    holds_hooks = False

    def __init__(self, path: Path, entry: Mapping[str, Any], needed: Sequence[str] = ()) -> None:
        """`env_vars` is the user's to change, except that it must hold the `needed` variables."""
        super().__init__(path)
        self._entry = entry
        self._needed = needed

    def is_in(self, text: str) -> bool:
        """The user may add keys."""
        return not self._changes(_server(text))

    def add(self, text: str) -> str:
        if self.programs(text):
            return self._rewrite(text, self._changes(_server(text)))
        if _server(text):
            raise ValueError(f"another MCP server is named {NAME}")
        if _only_server_differs(text, appended := _append(text, {_TABLE: {NAME: self._entry}})):
            return appended
        return self._rewrite(text, self._entry)

    def remove(self, text: str, keep: list[list[str]]) -> str:
        if not self.programs(text):
            return text
        # By lines, since tomlkit would take along the comments that lead into the next section.
        cut = _SERVER_SECTION.sub(lambda section: "".join(_COMMENTS.findall(section[0])), text)
        return cut if _only_server_differs(text, cut) and not _server(cut) else self._rewrite(text, None)

    def programs(self, text: str) -> list[str]:
        return [program] if (program := server_program(_server(text))) else []

    def _changes(self, ours: Mapping[str, Any]) -> dict[str, Any]:
        """The keys that an installed entry lacks or has wrong."""
        wanted = dict(self._entry)
        if isinstance(listed := ours.get("env_vars"), list):
            wanted["env_vars"] = listed + [name for name in dict.fromkeys(self._needed) if name not in listed]
        return {key: value for key, value in wanted.items() if ours.get(key) != value}

    def _rewrite(self, text: str, entry: Mapping[str, Any] | None) -> str:
        """Set the given keys of our entry, or with None remove it."""
        import tomlkit

        document: Any = tomlkit.parse(text.removeprefix(BOM))
        if entry is None:
            del document[_TABLE][NAME]
        elif NAME in document[_TABLE]:
            document[_TABLE][NAME].update(entry)
        else:
            inline = tomlkit.inline_table()
            inline.update(entry)
            document[_TABLE][NAME] = inline
        edited = BOM * text.startswith(BOM) + tomlkit.dumps(document)
        if not _only_server_differs(text, edited):
            raise ValueError(f"{_TABLE} is written in a form that cannot be edited safely")
        return edited


class TomlHooks(HooksEdit):
    """Hooks as sections at the end of the file, or else in the user's inline arrays."""

    def _entries(self, text: str, event: str) -> list[Any]:
        hooks = parse_toml(text).get("hooks", {})
        if not isinstance(hooks, dict) or not isinstance(entries := hooks.get(event, []), list):
            raise ValueError(f"hooks.{event} is not a list")
        return entries

    def _append_entry(self, text: str, event: str, entry: dict[str, Any]) -> str:
        def change(document: Any) -> None:
            document.setdefault("hooks", {}).setdefault(event, []).append(entry)

        return _changed(text, change, [_append(text, {"hooks": {event: [entry]}})])

    def _update_commands(self, text: str, handler: Handler) -> str:
        def change(document: Any) -> None:
            table = reduce(getitem, handler.keys, document)
            table.update(self._commands)
            for key in handler.commands.keys() - self._commands.keys():
                del table[key]

        return _changed(text, change, [])

    def _remove_handler(self, text: str, handler: Handler, keep: list[list[str]]) -> str:
        *parents, index = handler.entry_keys

        def change(document: Any) -> None:
            del reduce(getitem, parents, document)[index]
            if not document["hooks"].get(parents[1], True):
                del document["hooks"][parents[1]]

        # Cutting out its one or two sections keeps the comments after them, which tomlkit would remove.
        sections = list(_SECTION.finditer(text))
        cuts = [
            text[: first.start()]
            + "".join(_COMMENTS.findall(text[first.start() : last.end()]))
            + text[last.end() :]
            for number, last in enumerate(sections)
            if NAME in last[0]
            for first in sections[max(0, number - 1) : number + 1]
        ]
        return _changed(text, change, cuts)


def _changed(text: str, change: Callable[[Any], object], attempts: list[str]) -> str:
    """Apply `change` to the text. The first of `attempts` that parses to the right result is used, else tomlkit's."""
    import tomlkit

    wanted = parse_toml(text)
    change(wanted)
    if edited := [attempt for attempt in attempts if _means(attempt, wanted)]:
        return edited[0]
    document = tomlkit.parse(text.removeprefix(BOM))
    change(document)
    if not _means(rewritten := BOM * text.startswith(BOM) + tomlkit.dumps(document), wanted):
        raise ValueError("its hooks are written in a form that cannot be edited safely")
    return rewritten


def _means(text: str, wanted: dict[str, Any]) -> bool:
    """Whether the text parses to this document. An event with no handlers is the same as none."""

    def plain(document: dict[str, Any]) -> dict[str, Any]:
        return document | {"hooks": {key: value for key, value in document.get("hooks", {}).items() if value}}

    try:
        return plain(parse_toml(text)) == plain(wanted)
    except ValueError:
        return False


def _append(text: str, document: Mapping[str, Any]) -> str:
    import tomlkit

    newline = "\r\n" if "\r\n" in text else "\n"
    gap = "" if not text else newline if text.endswith("\n") else newline * 2
    return text + gap + tomlkit.dumps(document).replace("\n\n", "\n").replace("\n", newline)


def _server(text: str) -> dict[str, Any]:
    servers = parse_toml(text).get(_TABLE, {})
    if not isinstance(servers, dict) or not isinstance(entry := servers.get(NAME, {}), dict):
        raise ValueError(f"{_TABLE} is not a table of tables")
    return entry


def _only_server_differs(before: str, after: str) -> bool:
    try:
        documents = parse_toml(before), parse_toml(after)
    except ValueError:
        return False
    for document in documents:
        document.setdefault(_TABLE, {}).pop(NAME, None)
    return documents[0] == documents[1]
