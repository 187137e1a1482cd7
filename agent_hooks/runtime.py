"""What a hook is handed when it runs: live, by hand or in a trial."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_hooks.base.dirs import cache_dir, state_dir
from agent_hooks.base.repo import Repo, find_repo
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.settings import JUDGE
from replay_corpus.base.deadline import NEVER, Deadline

if TYPE_CHECKING:
    from agent_hooks.judge import JudgeClient
    from agent_hooks.judges import Judges


class Runtime:
    """A repository, the settings in force there, the user's folders and the judges."""

    def __init__(self, gate: Gate, *, deadline: Deadline = NEVER, judges: "Judges | None" = None) -> None:
        self.gate = gate
        self.deadline = deadline
        self._judges = judges
        self._warned: set[str] = set()
        self._is_command = False

    @classmethod
    def open(
        cls,
        repo: "str | os.PathLike[str] | None" = None,
        flags: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> "Runtime":
        """For a plugin's command. `flags` maps tables to keys to values, and None means "not given"."""
        runtime = cls(open_gate(repo, flags))
        runtime._is_command = True
        return runtime

    @property
    def repo(self) -> Repo:
        return self.gate.repo

    @property
    def cache_dir(self) -> Path:
        """May not exist yet, and may be deleted at any time. Keep to a subfolder of your own."""
        return cache_dir()

    @property
    def state_dir(self) -> Path:
        """May not exist yet. Keep to a subfolder of your own."""
        return state_dir()

    def settings(self, table: str) -> Mapping[str, Any]:
        return self.gate.config.table(table)

    def is_set(self, table: str, key: str) -> bool:
        """Whether config, a variable or a flag gave this setting its value."""
        return key in self.gate.config.chosen[table]

    def is_active(self, hook: str) -> bool:
        """Whether the gate lets this hook run inside an agent."""
        return self.gate.is_active(hook)

    def chosen_size(self, hook: str) -> int | None:
        """The compaction size that the hook's trial chose, if it passed."""
        status = self.gate.status(hook)
        return status.receipt.tokens if status.receipt and status.passed else None

    def seconds_left(self) -> float | None:
        """How long an agent will still wait for this answer. None means as long as it takes."""
        return self.deadline.left()

    def judge(self, table: str) -> "JudgeClient | None":
        """The judge that the table's `judge` names. None means that it is `local`."""
        name = self.settings(table)[JUDGE.name]
        if name == "local":
            return None
        if self._judges is None:
            from agent_hooks.judges import Judges

            self._judges = (
                Judges(self.settings, tell=self.warn) if self._is_command else Judges(self.settings)
            )
        return self._judges.get(name)

    def warn(self, message: str) -> None:
        """Tell the user, once."""
        if message not in self._warned:
            self._warned.add(message)
            logging.getLogger("agent_hooks").warning("%s", message)


def open_gate(
    repo: "str | os.PathLike[str] | None" = None, flags: Mapping[str, Mapping[str, Any]] | None = None
) -> Gate:
    """Open the gate for a command, and warn the user of any problem in the config."""
    given = {
        table: {key: value for key, value in values.items() if value is not None}
        for table, values in (flags or {}).items()
    }
    gate = Gate(find_repo(repo), given)
    for warning in dict.fromkeys(gate.config.warnings):
        logging.getLogger("agent_hooks").warning("%s", warning)
    return gate
