"""Our entry in a TOML table of MCP servers."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agent_hooks._install.edits import Edit
from agent_hooks._install.program import NAME, server_program

_TABLE = "mcp_servers"
_BOM = "\ufeff"
_SECTION = re.compile(
    rf"""(?:^\r?\n)?^[ \t]*\[{_TABLE}\.["']?{NAME}["']?[\].].*\n?(?:(?![ \t]*\[).+\n?|\n)*""", re.M
)
_SPARED = re.compile(r"(?:^[ \t\r]*\n)*(?:^[ \t]*#.*\n?|\Z)", re.M)


def parse_toml(text: str) -> dict[str, Any]:
    return tomllib.loads(text.removeprefix(_BOM))


class TomlServer(Edit):
    """A section at the end of the file where that is valid, and else a key in the user's inline table."""

    def __init__(self, path: Path, entry: Mapping[str, Any]) -> None:
        super().__init__(path)
        self._entry = entry

    def is_in(self, text: str) -> bool:
        """The user may add keys, and add to `env_vars`."""
        ours = _ours(text)
        return all(ours.get(key) == value for key, value in self._entry.items() if key != "env_vars")

    def add(self, text: str) -> str:
        import tomlkit

        if self.programs(text):
            kept = _ours(text).keys() & {"env_vars"}
            return self._rewrite(text, {key: value for key, value in self._entry.items() if key not in kept})
        if _ours(text):
            raise ValueError(f"another MCP server is named {NAME}")
        newline = "\r\n" if "\r\n" in text else "\n"
        section = tomlkit.dumps({_TABLE: {NAME: self._entry}}).replace("\n", newline)
        gap = "" if not text else newline if text.endswith("\n") else newline * 2
        if _only_ours_differs(text, appended := text + gap + section):
            return appended
        return self._rewrite(text, self._entry)

    def remove(self, text: str, keep: list[list[str]]) -> str:
        if not self.programs(text):
            return text
        # By lines, since tomlkit would take along the comments that lead into the next section.
        cut = _SECTION.sub(lambda section: "".join(_SPARED.findall(section[0])), text)
        return cut if _only_ours_differs(text, cut) and not _ours(cut) else self._rewrite(text, None)

    def programs(self, text: str) -> list[str]:
        return [program] if (program := server_program(_ours(text))) else []

    def _rewrite(self, text: str, entry: Mapping[str, Any] | None) -> str:
        """Set the given keys of our entry, or with None remove it."""
        import tomlkit

        document: Any = tomlkit.parse(text.removeprefix(_BOM))
        if entry is None:
            del document[_TABLE][NAME]
        elif NAME in document[_TABLE]:
            document[_TABLE][NAME].update(entry)
        else:
            inline = tomlkit.inline_table()
            inline.update(entry)
            document[_TABLE][NAME] = inline
        edited = _BOM * text.startswith(_BOM) + tomlkit.dumps(document)
        if not _only_ours_differs(text, edited):
            raise ValueError(f"{_TABLE} is written in a form that cannot be edited safely")
        return edited


def _ours(text: str) -> dict[str, Any]:
    servers = parse_toml(text).get(_TABLE, {})
    if not isinstance(servers, dict) or not isinstance(entry := servers.get(NAME, {}), dict):
        raise ValueError(f"{_TABLE} is not a table of tables")
    return entry


def _only_ours_differs(before: str, after: str) -> bool:
    try:
        documents = parse_toml(before), parse_toml(after)
    except ValueError:
        return False
    for document in documents:
        document.setdefault(_TABLE, {}).pop(NAME, None)
    return documents[0] == documents[1]
