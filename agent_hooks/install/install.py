"""Adding the suite to a host's files, and taking it out again."""

import contextlib
import difflib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from agent_hooks.base.errors import InputError, Refusal
from agent_hooks.base.files import check_writable, replace_if_unchanged
from agent_hooks.base.transaction import all_or_nothing, make_folders
from agent_hooks.install.agent_files import read_file
from agent_hooks.install.edits import Edit
from agent_hooks.install.record import InstallRecord, delete_record, load_record, new_record, save_record

_ATTEMPTS = 50
"""How often a file's change is planned again while another program keeps saving that file."""


class Change(NamedTuple):
    """A planned change to one file. None stands for a missing file."""

    path: Path
    before: str | None
    after: str | None
    edits: list[Edit]
    record: InstallRecord | None
    """How to undo the change. None if it leaves nothing of ours in the file."""
    folders: list[str]
    """The folders that `install` made for the file, innermost first."""


def plan_install(edits: list[Edit]) -> list[Change]:
    changes = []
    for path, group in _by_file(edits).items():
        with naming_file(path):
            current = _read(path)
            if all(edit.is_in(current or "") for edit in group):
                continue
            earlier = load_record(path)
            original = _without(group, current, earlier)
            containers = [keys for edit in group for keys in edit.containers(original or "")]
            text = current or ""
            for edit in group:
                text = edit.add(text)
            has_ours = any(edit.programs(text) for edit in group)
        folders = [str(folder) for folder in path.parents if not folder.exists()] or earlier.folders
        if has_ours:
            record = new_record(text, original, containers, folders)
            changes.append(Change(path, current, text, group, record, folders))
        else:
            changes.append(Change(path, current, original, group, None, folders))
    return changes


def plan_uninstall(edits: list[Edit]) -> list[Change]:
    changes = []
    for path, group in _by_file(edits).items():
        if not _names_the_suite(path):  # so a broken file that was never ours stops nothing
            continue
        with naming_file(path):
            current, record = _read(path), load_record(path)
            if (text := _without(group, current, record)) != current:
                changes.append(Change(path, current, text, group, None, record.folders))
    return changes


def check(changes: list[Change]) -> None:
    """Raise `InputError` if one of the files cannot be written."""
    for change in changes:
        check_writable(change.path)


def apply(
    changes: list[Change], plan: Callable[[list[Edit]], list[Change]], host: str, root: Path | None
) -> list[Change]:
    """Make every change or none, and return those made. `plan` plans a file again if it was saved meanwhile.

    `root` is the repository's for a shared install, and else None.
    """
    made: list[Change] = []
    with all_or_nothing():
        check(changes)
        for planned in changes:
            for change in _apply_one(planned, plan, mode=0o644 if root else 0o600):
                if change.record:
                    save_record(change.path, change.record, host, root)
                else:
                    delete_record(change.path)
                made.append(change)
    for folder in sorted({folder for change in made for folder in change.folders}, key=len, reverse=True):
        with contextlib.suppress(OSError):  # it is not empty
            os.rmdir(folder)
    return made


def diff(change: Change) -> str:
    """A unified diff with no lines of context, since a neighbouring line may hold a secret."""
    before, after = (change.before or "").splitlines(), (change.after or "").splitlines()
    return "\n".join(
        difflib.unified_diff(before, after, str(change.path), str(change.path), n=0, lineterm="")
    )


@contextlib.contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Turn a failure to parse a file into an `InputError` that names it."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"cannot use {path}: {cause}. Fix that file first") from None


def _apply_one(change: Change, plan: Callable[[list[Edit]], list[Change]], *, mode: int) -> list[Change]:
    for _ in range(_ATTEMPTS):
        make_folders(change.path.parent)
        before, after = (None if text is None else text.encode() for text in (change.before, change.after))
        if replace_if_unchanged(change.path, before, after, mode=mode):
            return [change]
        if not (again := plan(change.edits)):
            return []
        [change] = again
    raise Refusal(f"another program keeps saving {change.path}: close it, and try again")


def _by_file(edits: list[Edit]) -> dict[Path, list[Edit]]:
    return {edit.path: [each for each in edits if each.path == edit.path] for edit in edits}


def _without(group: list[Edit], text: str | None, record: InstallRecord) -> str | None:
    """The original text if the file is as `install` left it, and otherwise its text without our entries."""
    if text is None:
        return None
    if (rest := record.original_of(text)) is None:
        rest = text
        for edit in group:
            rest = edit.remove(rest, record.containers)
    return rest if rest.strip() or record.existed or rest == text else None


def _names_the_suite(path: Path) -> bool:
    """Zero bytes are left out, for a file in UTF-16."""
    return path.is_file() and re.search(rb"agent.hooks", path.read_bytes().replace(b"\0", b"")) is not None


def _read(path: Path) -> str | None:
    return read_file(path) if path.exists() else None
