"""Changing one value in an agent's settings inside a work tree, unseen by git, and putting back what was there."""

import contextlib
import os
from pathlib import Path
from typing import Any

import msgspec

from agent_hooks.base.errors import InputError, Refusal
from agent_hooks.base.files import check_writable, delete_file, write_atomic
from agent_hooks.base.repo import Repo, find_repo
from agent_hooks.base.transaction import make_folders
from agent_hooks.install import jsonc
from agent_hooks.install.agent_files import BOM, dig, parse_toml, read_file
from agent_hooks.install.record import InstallRecord, new_record
from replay_corpus.base import git

_EXCLUDE_COMMENT = "# A personal setting from agent-hooks, which removes these two lines again"


class ChangedSetting(msgspec.Struct, kw_only=True):
    """How to undo one change. It holds none of the file's other text, which may be secret."""

    path: str
    keys: tuple[str, ...]
    value: int | float
    previous: Any = None
    undo: InstallRecord
    exclude_file: str = ""
    """Git's `info/exclude`, if the file had to be listed there."""
    exclude_lines: str = ""
    exclude_existed: bool = True
    is_personal: bool = False

    @property
    def name(self) -> str:
        return ".".join(self.keys)

    @property
    def project(self) -> Path:
        """The work tree that holds the file."""
        return Path(self.path).parents[1]

    def move(self, old: Path, new: Path) -> None:
        """Follow a folder that was moved."""

        def moved(path: str) -> str:
            return str(new / Path(path).relative_to(old)) if Path(path).is_relative_to(old) else path

        self.path, self.exclude_file = moved(self.path), moved(self.exclude_file)
        self.undo.folders = [moved(folder) for folder in self.undo.folders]

    def is_tracked(self) -> bool:
        return Path(self.path).exists() and _is_tracked(find_repo(self.project), Path(self.path))

    def is_in_place(self) -> bool:
        with contextlib.suppress(InputError, ValueError, RecursionError, OSError):
            path = Path(self.path)
            return bool(dig(_parse(path, read_file(path)), *self.keys) == self.value)
        return False

    def original_text(self) -> str | None:
        """The file as it would be without the change. None means that it would not exist."""
        path = Path(self.path)
        text = read_file(path)
        if (original := self.undo.original_of(text)) is not None:
            return original if self.undo.existed else None
        if not path.exists():
            return None
        if (
            dig(_parse(path, text), *self.keys) != self.value
        ):  # the user has since chosen a value of their own
            return text
        text = _with_value(path, text, self.keys, self.previous)
        if len(self.keys) > 1 and not self.undo.containers and jsonc.is_blank(text, self.keys[:1]):
            text = jsonc.remove(text, self.keys[:1])
        return None if not self.undo.existed and "".join(text.split()) in ("", "{}") else text

    def original_settings(self) -> dict[str, Any]:
        return _parse(Path(self.path), self.original_text() or "")


def plan_change(
    file: Path, keys: tuple[str, ...], value: int | float, *, is_personal: bool
) -> tuple[ChangedSetting, str]:
    """The change, and the file's new text. Raises `Refusal` if git would notice it, or `ValueError` for a bad file."""
    repo, path = find_repo(next(each for each in file.parents if each.is_dir())), Path(os.path.realpath(file))
    if repo.bare or not path.is_relative_to(file.parents[1]):
        raise Refusal(f"{file} is not inside a work tree")
    check_writable(path)
    original = read_file(path) if path.exists() else None
    settings = _parse(path, original or "")
    text = _with_value(path, original or "", keys, value)
    containers = [[keys[0]]] if len(keys) > 1 and keys[0] in settings else []
    folders = [str(folder) for folder in path.parents if not folder.exists()]
    change = ChangedSetting(
        path=str(path),
        keys=keys,
        value=value,
        previous=dig(settings, *keys),
        undo=new_record(text, original, containers, folders),
        is_personal=is_personal,
    )
    if repo.git_dir:
        _plan_exclusion(change, repo, repo.git_dir / "info/exclude")
    return change, text


def make_change(change: ChangedSetting, text: str) -> None:
    path = Path(change.path)
    if change.exclude_file:
        exclude = Path(change.exclude_file)
        make_folders(exclude.parent)
        rest = exclude.read_bytes() if exclude.exists() else b""
        write_atomic(exclude, os.fsencode(change.exclude_lines) + rest, mode=0o644)
    make_folders(path.parent)
    if change.exclude_file and not _is_ignored(find_repo(path.parent), path):
        raise Refusal(f"a .gitignore file makes git see {path}")
    write_atomic(path, text.encode())


def undo_change(change: ChangedSetting) -> None:
    """This also works if the change was only partly made, or was undone by hand. A tracked file is left alone."""
    path = Path(change.path)
    text = read_file(path) if change.is_tracked() else change.original_text()
    if text is None:
        delete_file(path)
    elif text != read_file(path):
        write_atomic(path, text.encode())
    for folder in change.undo.folders:
        with contextlib.suppress(OSError):  # it is not empty
            os.rmdir(folder)
    exclude = Path(change.exclude_file)
    # If the agent has since put personal settings of its own in the file, git must go on ignoring it.
    if change.exclude_file and exclude.exists() and not (change.is_personal and path.exists()):
        rest = exclude.read_bytes().replace(os.fsencode(change.exclude_lines), b"", 1)
        if rest or change.exclude_existed:
            write_atomic(exclude, rest)
        else:
            delete_file(exclude)


def _plan_exclusion(change: ChangedSetting, repo: Repo, exclude: Path) -> None:
    path = Path(change.path)
    if _is_tracked(repo, path):
        raise Refusal(f"{path} is tracked by git")
    lines = f"{_EXCLUDE_COMMENT}\n/{path.relative_to(repo.root).as_posix()}\n"
    # All worktrees share the list, so each adds its own lines, which it can remove without harm to the others.
    is_listed_by_us = exclude.exists() and os.fsencode(lines) in exclude.read_bytes()
    if _is_ignored(repo, path) and not is_listed_by_us:
        return
    if not path.exists():
        change.exclude_file, change.exclude_existed, change.exclude_lines = (
            str(exclude),
            exclude.exists(),
            lines,
        )
    elif not change.is_personal:
        raise Refusal(f"{path} is not ignored by git, so the change could be committed")


def _is_tracked(repo: Repo, path: Path) -> bool:
    name = path.relative_to(repo.root).as_posix()
    return bool(repo.git_dir and git.run(repo.root, "ls-files", "--", f":(literal,icase){name}"))


def _is_ignored(repo: Repo, path: Path) -> bool:
    try:
        git.run(repo.root, "check-ignore", "--quiet", "--", path.relative_to(repo.root).as_posix())
    except git.GitError:
        return False
    return True


def _parse(path: Path, text: str) -> dict[str, Any]:
    if path.suffix == ".toml":
        return parse_toml(text)
    document = jsonc.parse(text) if jsonc.has_value(text) else {}
    if not isinstance(document, dict):
        raise ValueError("it does not hold a JSON object")
    return document


def _with_value(path: Path, text: str, keys: tuple[str, ...], value: Any) -> str:
    """The text with the key set, or with None removed. In TOML only a key at the top is handled."""
    if path.suffix == ".toml":
        import tomlkit

        document = tomlkit.parse(text.removeprefix(BOM))
        if value is None:
            del document[keys[0]]
        else:
            document[keys[0]] = value
        return BOM * text.startswith(BOM) + document.as_string()
    if value is None:
        return jsonc.remove(text, keys)
    text = text if jsonc.has_value(text) else text + "{}\n"
    table = _parse(path, text)
    for depth, key in enumerate(keys):
        if not isinstance(table, dict):
            raise ValueError(f"{keys[depth - 1]} is not an object")
        if key not in table:
            for inner in reversed(keys[depth + 1 :]):
                value = {inner: value}
            return jsonc.append(text, keys[:depth], key, value)
        table = table[key]
    return jsonc.replace(text, keys, value)
