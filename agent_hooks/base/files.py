"""Reading and writing users' files."""

import json
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from agent_hooks.base.errors import InputError

_DRAFT_NAME_LENGTH = 50


class FileChange(NamedTuple):
    """A file's bytes before and after a write. None means that there is no file."""

    path: Path
    before: bytes | None
    after: bytes | None
    mode: int


undo_log: ContextVar[list[FileChange] | None] = ContextVar("undo_log", default=None)
"""Inside `transaction.all_or_nothing`, the list to which each write is added."""


def read_text(path: Path, *, limit: int) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, with or without a BOM, of at most `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit:,} bytes")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 or UTF-16 text (byte {error.start}): save it as UTF-8"
        ) from None


def write_atomic(path: Path, data: bytes, *, mode: int = 0o600) -> None:
    """Replace a file whole or not at all. A link is followed, and an existing file keeps its mode."""
    if path.exists() and not path.is_file():  # a terminal, a pipe or the null device must not be replaced
        path.write_bytes(data)
        return
    with _draft(path, data, mode) as (draft, target):
        _commit(draft, target, data)


def replace_if_unchanged(path: Path, before: bytes | None, after: bytes | None, *, mode: int = 0o600) -> bool:
    """Write a file atomically, or with None delete it, if it still holds `before`. Returns whether it did."""
    with _draft(path, after, mode) as (draft, target):  # first, so that little time follows the comparison
        if is_unchanged := _contents(target) == before:
            _commit(draft, target, after)
        return is_unchanged


def delete_file(path: Path) -> None:
    """Delete a file if it exists, in a way that a transaction can undo."""
    _commit(path, path, None)


def keep_damaged(path: Path) -> Path:
    """Move a damaged file aside, so that the next write does not destroy it. Returns its new path."""
    return path.rename(path.with_suffix(f".damaged-{os.urandom(4).hex()}"))


def check_writable(path: Path) -> None:
    """Raise `InputError` if a file cannot be written, or is read-only: an atomic write would ignore that."""
    file = Path(os.path.realpath(path))
    folder = next(each for each in file.parents if each.exists())
    if file.exists() and not file.stat().st_mode & stat.S_IWUSR:
        raise InputError(f"{path} is read-only: make it writable")
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path} cannot be written, since {folder} is read-only or is not a folder")


def remove_drafts(path: Path) -> None:
    """Delete the drafts of a file that killed processes left. No other process may be writing the file."""
    target = Path(os.path.realpath(path))
    pattern = re.compile(rf"\.\.?{re.escape(target.name[:_DRAFT_NAME_LENGTH])}(\.[0-9a-f]{{12}}\.(tmp|new))+")
    with suppress(OSError):
        for name in filter(pattern.fullmatch, os.listdir(target.parent)):
            target.with_name(name).unlink()


@contextmanager
def signals_held() -> Iterator[None]:
    """Put off an interrupt, a hang-up or a request to end until the block is over."""
    import signal

    received: list[int] = []
    held = {}
    with suppress(ValueError):  # only the main thread can set a handler
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                held[number] = signal.signal(number, lambda number, _: received.append(number))
    try:
        yield
    finally:
        for number, handler in held.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)


@contextmanager
def _draft(path: Path, data: bytes | None, mode: int) -> Iterator[tuple[Path, Path]]:
    """Write the data to a temporary file, and give it and the file that it is to replace."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:_DRAFT_NAME_LENGTH]}.{os.urandom(6).hex()}.tmp")
    with signals_held():
        try:
            if data is not None:
                with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                draft.chmod(_mode(target, mode))
            yield draft, target
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        finally:
            if os.path.exists(draft):
                draft.unlink()


def _commit(draft: Path, target: Path, data: bytes | None) -> None:
    log = undo_log.get()
    change = None if log is None else FileChange(target, _contents(target), data, _mode(target, 0o600))
    if data is None:
        target.unlink(missing_ok=True)
    else:
        draft.replace(target)
    if log is not None and change and change.before != change.after:
        log.append(change)


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _mode(path: Path, default: int) -> int:
    return stat.S_IMODE(path.stat().st_mode) if path.exists() else default


def prune_folder(folder: Path, *, days: float, files: int) -> None:
    """Delete a folder's files that are older than `days`, and the oldest of any more than `files`."""
    with suppress(OSError):  # there are none yet, or another process is doing the same
        newest_first = sorted(
            ((each.stat().st_mtime, each.path) for each in os.scandir(folder)), reverse=True
        )
        for rank, (changed, path) in enumerate(newest_first):
            if rank >= files or changed < time.time() - days * 86_400:
                os.unlink(path)
