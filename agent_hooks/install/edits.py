"""What `install` puts into a host's files. Each edit turns text into text, and touches no disk."""

import copy
import re
from abc import ABC, abstractmethod
from pathlib import Path

from agent_hooks.install import jsonc
from agent_hooks.install.program import NAME

_MENTION = re.compile(rf"{NAME}\S*( else \S+)? hook \w|(?m:^)const PROGRAM = ".encode())
"""Matches a hook's command, for either shell, or a shim."""


class Edit(ABC):
    """Our entries in one file. Methods raise `ValueError` for text that they cannot parse. A missing file is ""."""

    holds_hooks = True
    """False for an MCP server's entry."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def moved_to(self, path: Path) -> "Edit":
        """The same edit of another file."""
        moved = copy.copy(self)
        moved.path = path
        return moved

    def is_mentioned(self) -> bool:
        """Whether the file seems to call the suite. It is not parsed, so this works on a broken one."""
        try:
            return self.holds_hooks and bool(_MENTION.search(self.path.read_bytes()))
        except OSError:
            return False

    @abstractmethod
    def is_in(self, text: str) -> bool:
        """Whether the file has the entries as this release would write them."""

    def works_in(self, text: str) -> bool:
        """Whether the file has enough of the entries to work, even if they are out of date."""
        return bool(self.programs(text))

    @abstractmethod
    def add(self, text: str) -> str:
        """The text with the entries. An older one is updated in place, and keeps what the user added to it."""

    @abstractmethod
    def remove(self, text: str, keep: list[list[str]]) -> str:
        """The text without the entries, and without the containers that they leave empty, except those in `keep`."""

    @abstractmethod
    def programs(self, text: str) -> list[str]:
        """The executable that each of our entries starts."""

    def containers(self, text: str) -> list[list[str]]:
        """The key paths that the edit goes into and that the file already has."""
        return []


class Shim(Edit):
    """A script that we install as a whole file, for a host that loads plugins."""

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


class Absent(Edit):
    """Removes another edit's entries on install, from a file that must no longer hold them."""

    def __init__(self, edit: Edit) -> None:
        super().__init__(edit.path)
        self._edit = edit

    def is_in(self, text: str) -> bool:
        return not self.programs(text)

    def add(self, text: str) -> str:
        return self.remove(text, [])

    def remove(self, text: str, keep: list[list[str]]) -> str:
        return self._edit.remove(text, keep)

    def programs(self, text: str) -> list[str]:
        return self._edit.programs(text)
