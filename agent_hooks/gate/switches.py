"""Writing `enabled`, `force` and holdouts into config files, keeping all else in them as it is."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import tomlkit

from agent_hooks.base.dirs import config_file, state_dir
from agent_hooks.base.errors import InputError
from agent_hooks.base.files import read_text, write_atomic
from agent_hooks.base.repo import Repo
from agent_hooks.gate.config import FORMAT, MAX_BYTES, SHARED_FILE, sections_for
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.settings import ENABLED, FORCE, HOLDOUT_TABLE
from agent_hooks.gate.team import team_file
from replay_corpus.base.folders import private_dir

_Keys = tuple[str, ...]
_LOCK_WAIT = 10


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Two commands that read the same file would each write it without the other's change."""
    with ExitStack() as stack:
        with suppress(OSError):  # a state folder that cannot be written must not stop `disable`
            stack.enter_context(
                filelock.FileLock(private_dir(state_dir()) / "config.lock", _LOCK_WAIT, 0o600)
            )
        yield


@_one_at_a_time()
def switch(gate: Gate, name: str, *, on: bool, force: bool, shared: bool, holdout: int | None = None) -> Path:
    """Switch a hook on or off, and return the file that says so. Forcing is always the user's own choice."""
    team = _ConfigFile(shared_file(gate.repo)) if shared else None
    user = _ConfigFile(config_file())
    section = [*sections_for(gate.repo, user.document.get("repo", {})), str(gate.repo.home)][0]
    here: _Keys = ("repo", section, name)
    own = (name,) if gate.catalog[name].user_wide else here

    for key in (ENABLED.name, FORCE.name):
        user.remove(here, key)  # it would override what is written below
    user.remove(own, FORCE.name)
    if team:
        team.set((name,), ENABLED.name, on)
    else:
        user.set(own, ENABLED.name, on)
        if own != here and _team_says(gate.repo, name) not in (None, on):
            user.set(here, ENABLED.name, on)
    if holdout is not None:
        user.remove((*here[:-1], HOLDOUT_TABLE), name)
        if not team:  # a team's is in its own file
            user.set((*here[:-1], HOLDOUT_TABLE), name, holdout)
    if force:
        user.set(own, FORCE.name, True)

    if user.changed:
        private_dir(user.path.parent)
        user.save(mode=0o600)
    if team and team.changed:
        team.save(mode=0o644)
    return (team or user).path


def shared_file(repo: Repo) -> Path:
    """The file that a team commits."""
    path = repo.root / SHARED_FILE
    if repo.git_dir is None or repo.bare:
        raise InputError(f"--shared needs a git work tree, and {repo.root} is not one")
    for file in (path, team_file(repo)):
        if not file.resolve().is_relative_to(repo.root):
            raise InputError(f"{file} is a link that leads out of the repository")
    return path


def _team_says(repo: Repo, name: str) -> bool | None:
    said: bool | None = _ConfigFile(repo.root / SHARED_FILE).document.unwrap().get(name, {}).get(ENABLED.name)
    return said


class _ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = read_text(path, limit=MAX_BYTES) if path.is_file() else f"format = {FORMAT}\n"
        self.document = tomlkit.parse(self._text)

    @property
    def changed(self) -> bool:
        return self.document.as_string() != self._text

    def set(self, keys: _Keys, key: str, value: int) -> None:
        table: Any = self.document
        for each in keys:
            if each not in table:
                inline = isinstance(table, tomlkit.items.InlineTable)
                table[each] = (
                    tomlkit.inline_table() if inline else tomlkit.table(is_super_table=each != keys[-1])
                )
            table = table[each]
        table[key] = value

    def remove(self, keys: _Keys, key: str) -> None:
        table: Any = self.document
        for each in keys:
            table = table.get(each, {})
        if key in table:
            del table[key]

    def save(self, *, mode: int) -> None:
        text = self.document.as_string()
        if "\r\n" in self._text:
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        try:
            data = text.encode()
        except UnicodeEncodeError:
            raise InputError(
                f"{self.path} cannot name a repository whose path is not UTF-8: use --shared"
            ) from None
        write_atomic(self.path, data, mode=mode)
