"""Writing `enabled`, `force` and holdouts into config files, keeping all else in them as it is."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from agent_hooks.base.dirs import config_file
from agent_hooks.base.errors import InputError
from agent_hooks.base.files import check_writable, read_text, write_atomic
from agent_hooks.base.repo import Repo
from agent_hooks.gate.config import FORMAT, MAX_BYTES, SHARED_FILE, read_document, sections_for
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.settings import ENABLED, FORCE, HOLDOUT_TABLE
from agent_hooks.gate.team import team_file
from replay_corpus.base.folders import private_dir

_Keys = tuple[str, ...]
_SWITCHES = (ENABLED.name, FORCE.name)


def switch(gate: Gate, name: str, *, on: bool, force: bool, shared: bool, holdout: int | None = None) -> Path:
    """Switch a hook on or off, and return the file that says so. Forcing is always the user's own choice."""
    team = _ConfigFile(shared_file(gate.repo)) if shared else None
    user = _ConfigFile(config_file())
    section = [*sections_for(gate.repo, user.document.get("repo", {})), str(gate.repo.home)][0]
    here: _Keys = ("repo", section, name)
    own = (name,) if gate.catalog[name].user_wide else here

    for key in _SWITCHES:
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
        if not team:  # a team's holdout is in the team file
            user.set((*here[:-1], HOLDOUT_TABLE), name, holdout)
    if force:
        user.set(own, FORCE.name, True)

    if user.changed:
        private_dir(user.path.parent)
        user.save(mode=0o600)
    if team and team.changed:
        team.save(mode=0o644)
    return (team or user).path


def clear_switches(*, dry_run: bool) -> list[tuple[str, str]]:
    """Set `enabled` and `force` to false in the user's config, for every hook and repository.

    Returns each hook that was enabled, with its repository, or "" if it was enabled for all.
    """
    tables = list(_tables(read_document(config_file())))
    user = _ConfigFile(config_file())
    for keys, table in tables:
        for key in _SWITCHES:
            if table.get(key) is True:
                user.set(keys, key, False)
    if user.changed and not dry_run:
        user.save(mode=0o600)
    return [(keys[-1], "".join(keys[1:-1])) for keys, table in tables if table.get(ENABLED.name) is True]


def config_has_own_settings() -> bool:
    """Whether the user's config holds anything that `enable` and `disable` do not write, comments included."""
    try:
        tables = _tables(read_document(config_file()))
        has_settings = any(table.keys() - _SWITCHES for keys, table in tables if keys[-1] != HOLDOUT_TABLE)
        return has_settings or "#" in _ConfigFile(config_file()).document.as_string()
    except InputError:
        return True


def _tables(document: dict[str, Any]) -> Iterator[tuple[_Keys, dict[str, Any]]]:
    """Each table of a config with its key path, those in the repositories' sections included."""
    sections = document.get("repo")
    scopes: dict[_Keys, Any] = {(): {name: table for name, table in document.items() if name != "repo"}}
    if isinstance(sections, dict):
        scopes |= {("repo", path): section for path, section in sections.items()}
    for keys, scope in scopes.items():
        for name, table in scope.items() if isinstance(scope, dict) else [("", scope)]:
            yield (*keys, name), table if isinstance(table, dict) else {"": table}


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
        check_writable(self.path)
        write_atomic(self.path, data, mode=mode)
