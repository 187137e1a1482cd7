"""Reading and writing users' files."""

import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from agent_hooks.base.errors import InputError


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
    target = Path(os.path.realpath(path))
    if target.exists():
        if not target.is_file():  # a terminal, a pipe or the null device must not be replaced
            path.write_bytes(data)
            return
        mode = stat.S_IMODE(target.stat().st_mode)
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(mode)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()


def prune_folder(folder: Path, *, days: float, files: int) -> None:
    """Delete a folder's files that are older than `days`, and the oldest of any more than `files`."""
    with suppress(OSError):  # there are none yet, or another process is doing the same
        newest_first = sorted(
            ((each.stat().st_mtime, each.path) for each in os.scandir(folder)), reverse=True
        )
        for rank, (changed, path) in enumerate(newest_first):
            if rank >= files or changed < time.time() - days * 86_400:
                os.unlink(path)
