"""The cache of parsed logs: files of checksummed parts. A damaged file is a miss, and the next write replaces it."""

import hashlib
import os
import struct
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

T = TypeVar("T")
_PART = struct.Struct("<QI")  # size and checksum


@cache
def _code_version() -> bytes:
    """A digest of the readers, so that nothing parsed by another release is trusted."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


class Cache(NamedTuple):
    """A private folder, or None to keep nothing. A new revision of an entry replaces the old one."""

    folder: Path | None

    def read(self, name: bytes, revision: str, part: int, shape: type[T]) -> T | None:
        if self.folder is None:
            return None
        stamp = _stamp(revision)
        try:
            with open(self.folder / _file_name(name), "rb") as file:
                if file.read(len(stamp)) != stamp:
                    return None
                for _ in range(part):
                    file.seek(_PART.unpack(file.read(_PART.size))[0], os.SEEK_CUR)
                size, checksum = _PART.unpack(file.read(_PART.size))
                data = file.read(min(size, os.fstat(file.fileno()).st_size))
            return msgspec.msgpack.decode(data, type=shape) if zlib.crc32(data) == checksum else None
        except (OSError, ValueError, OverflowError, struct.error):
            return None

    def write(self, name: bytes, revision: str, parts: list[bytes]) -> None:
        if self.folder is None:
            return
        draft = self.folder / f"{os.urandom(8).hex()}.tmp"
        try:
            if not self.folder.is_dir():
                self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.folder.mkdir(mode=0o700, exist_ok=True)
            with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(_stamp(revision))
                for data in parts:
                    file.write(_PART.pack(len(data), zlib.crc32(data)))
                    file.write(data)
            draft.replace(self.folder / _file_name(name))
        except OSError:  # a full or read-only disk costs only speed
            with suppress(OSError):
                draft.unlink()


def _file_name(name: bytes) -> str:
    return hashlib.sha256(name).hexdigest()[:32]


def _stamp(revision: str) -> bytes:
    return hashlib.sha256(_code_version() + revision.encode()).digest()
