"""Adding the suite to a host's files, and taking it out again."""

import contextlib
import difflib
import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import msgspec

from agent_hooks._base.dirs import private_dir, state_dir
from agent_hooks._base.errors import InputError
from agent_hooks._base.files import write_atomic
from agent_hooks._install.agent_files import read_file
from agent_hooks._install.edits import Edit

FORMAT = 1
_TOKEN = re.compile(r"\w+|\s+|.")


class Undo(msgspec.Struct, kw_only=True):
    """How to take back what `install` did to one file. It holds no more of the file, which may be secret."""

    format: int = FORMAT
    sha256: str = ""
    """Of the file as `install` left it."""
    spans: list[tuple[int, int, str]] = []
    """Each run of characters that it wrote, with the text that stood there."""
    existed: bool = False
    containers: list[list[str]] = []
    """Those that were there before, and so stay even if empty."""
    folders: list[str] = []
    """Those that it made, innermost first."""


class Change(NamedTuple):
    """None stands for a missing file."""

    path: Path
    before: str | None
    after: str | None
    undo: Undo


def plan_install(edits: list[Edit]) -> list[Change]:
    changes = []
    for path, group in _by_file(edits).items():
        with understanding(path):
            current = _read(path)
            if all(edit.is_in(current or "") for edit in group):
                continue
            earlier = _load_undo(path)
            base = _without(group, current, earlier)
            containers = [keys for edit in group for keys in edit.containers(base or "")]
            text = current or ""
            for edit in group:
                text = edit.add(text)
        undo = Undo(
            sha256=_digest(text),
            spans=_way_back(text, base or ""),
            existed=base is not None,
            containers=containers,
            folders=[str(folder) for folder in path.parents if not folder.exists()] or earlier.folders,
        )
        changes.append(Change(path, current, text, undo))
    return changes


def plan_uninstall(edits: list[Edit]) -> list[Change]:
    changes = []
    for path, group in _by_file(edits).items():
        with understanding(path):
            current, undo = _read(path), _load_undo(path)
            if (text := _without(group, current, undo)) != current:
                changes.append(Change(path, current, text, undo))
    return changes


def install(changes: list[Change], *, shared: bool) -> None:
    """Make every change, or none."""
    _refuse_read_only(changes)
    begun = []
    try:
        for change in changes:
            begun.append(change)
            change.path.parent.mkdir(parents=True, exist_ok=True)
            _write(change.path, change.after, mode=0o644 if shared else 0o600)
        for change in changes:
            private_dir(_undo_file(change.path).parent)
            write_atomic(_undo_file(change.path), msgspec.json.encode(change.undo))
    except OSError:
        with contextlib.suppress(OSError):
            _put_back([change._replace(after=change.before) for change in begun])
        raise


def uninstall(changes: list[Change]) -> None:
    _refuse_read_only(changes)
    _put_back(changes)
    for change in changes:
        _undo_file(change.path).unlink(missing_ok=True)


def diff(change: Change) -> str:
    """With no lines of context, since a neighbouring line may hold a key."""
    before, after = (change.before or "").splitlines(), (change.after or "").splitlines()
    return "\n".join(
        difflib.unified_diff(before, after, str(change.path), str(change.path), n=0, lineterm="")
    )


@contextlib.contextmanager
def understanding(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"cannot use {path}: {cause}. Nothing was changed; mend the file first") from None


def _refuse_read_only(changes: list[Change]) -> None:
    """An atomic write would replace such a file, against the wish of whoever protected it."""
    for change in changes:
        file = Path(os.path.realpath(change.path))
        if file.exists() and not (file.stat().st_mode & stat.S_IWUSR and os.access(file.parent, os.W_OK)):
            raise InputError(
                f"{change.path} is read-only. Nothing was changed; make it writable, "
                "or make the change that --dry-run shows"
            )


def _put_back(changes: list[Change]) -> None:
    for change in changes:
        _write(change.path, change.after)
    for folder in sorted({each for change in changes for each in change.undo.folders}, key=len, reverse=True):
        with contextlib.suppress(OSError):  # it holds something else by now
            os.rmdir(folder)


def _by_file(edits: list[Edit]) -> dict[Path, list[Edit]]:
    return {edit.path: [each for each in edits if each.path == edit.path] for edit in edits}


def _without(group: list[Edit], text: str | None, undo: Undo) -> str | None:
    """The original bytes if nothing else has changed, and otherwise the user's edits less our entries."""
    if text is None:
        return None
    rest = text
    if _digest(text) == undo.sha256:
        for start, end, original in reversed(undo.spans):
            rest = rest[:start] + original + rest[end:]
    else:
        for edit in group:
            rest = edit.remove(rest, undo.containers)
    return rest if rest.strip() or undo.existed or rest == text else None


def _way_back(text: str, original: str) -> list[tuple[int, int, str]]:
    """By tokens and not by lines, since the line that gains a comma may hold a key."""
    head = _shared_length(text, original)
    tail = _shared_length(text[head:][::-1], original[head:][::-1])
    new, old = (_TOKEN.findall(each[head : len(each) - tail]) for each in (text, original))
    offsets = list(accumulate(map(len, new), initial=head))
    return [
        (offsets[start], offsets[end], "".join(old[first:last]))
        for kind, start, end, first, last in difflib.SequenceMatcher(None, new, old).get_opcodes()
        if kind != "equal"
    ]


def _shared_length(one: str, other: str) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _read(path: Path) -> str | None:
    return read_file(path) if path.exists() else None


def _write(path: Path, text: str | None, *, mode: int = 0o600) -> None:
    if text is None:
        Path(os.path.realpath(path)).unlink(missing_ok=True)
    elif text != _read(path):
        write_atomic(path, text.encode(), mode=mode)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _undo_file(path: Path) -> Path:
    return state_dir() / "installs" / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}.json"


def _load_undo(path: Path) -> Undo:
    """With no record, as on a teammate's machine, our entries are still found by what they run."""
    try:
        document = json.loads(_undo_file(path).read_bytes())
        if document["format"] > FORMAT:
            raise InputError(f"{path} was set up by a newer release: upgrade the suite")
        return msgspec.convert(document, Undo)
    except (OSError, ValueError, KeyError, TypeError, msgspec.ValidationError):
        return Undo()
