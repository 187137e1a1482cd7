"""What a hook is handed when it runs: live, by hand or in a trial."""

import logging
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_hooks.base.dirs import cache_dir, state_dir
from agent_hooks.base.repo import Repo, find_repo
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.settings import JUDGE

if TYPE_CHECKING:
    from agent_hooks.judge import Judge
    from agent_hooks.judges import Judges


class Runtime:
    """A repository, the settings in force there, the user's folders and the judges."""

    def __init__(self, gate: Gate, *, deadline: float | None = None, judges: "Judges | None" = None) -> None:
        self._gate = gate
        self._deadline = deadline
        self._judges = judges
        self._warned: set[str] = set()

    @classmethod
    def open(
        cls,
        repo: "str | os.PathLike[str] | None" = None,
        flags: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> "Runtime":
        """For a plugin's command. `flags` maps tables to keys to values, and None means "not given"."""
        given = {
            table: {key: value for key, value in values.items() if value is not None}
            for table, values in (flags or {}).items()
        }
        runtime = cls(Gate(find_repo(repo), given))
        for warning in runtime._gate.config.warnings:
            runtime.warn(warning)
        return runtime

    @property
    def repo(self) -> Repo:
        return self._gate.repo

    @property
    def cache_dir(self) -> Path:
        """May not exist yet, and may be deleted at any time. Keep to a subfolder of your own."""
        return cache_dir()

    @property
    def state_dir(self) -> Path:
        """May not exist yet. Keep to a subfolder of your own."""
        return state_dir()

    def settings(self, table: str) -> Mapping[str, Any]:
        return self._gate.config.table(table)

    def is_set(self, table: str, key: str) -> bool:
        """Whether config, a variable or a flag gave this setting its value."""
        return key in self._gate.config.chosen[table]

    def is_active(self, hook: str) -> bool:
        """Whether the gate lets this hook run inside an agent."""
        return self._gate.is_active(hook)

    def seconds_left(self) -> float | None:
        """How long an agent will still wait for this answer. None means as long as it takes."""
        return None if self._deadline is None else max(0.0, self._deadline - time.monotonic())

    def judge(self, table: str) -> "Judge | None":
        """The hosted or recorded judge that the table's `judge` names. None means that it is `local`."""
        name = self.settings(table)[JUDGE.name]
        if name == "local":
            return None
        if self._judges is None:
            from agent_hooks.judges import Judges

            self._judges = Judges(self.settings("jev"))
        return self._judges.get(name)

    def warn(self, message: str) -> None:
        """Tell the user, once."""
        if message not in self._warned:
            self._warned.add(message)
            logging.getLogger("agent_hooks").warning("%s", message)
