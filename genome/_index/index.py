"""A repository's source index. It is keyed by blob, so a file is parsed once for every commit and worktree."""

import copy
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from agent_hooks._base.deadline import NEVER, Deadline
from agent_hooks._base.repo import Repo
from agent_hooks._base.store import Store
from agent_hooks._base.version import __version__
from genome._files.scan import Narrow
from genome._files.snapshot import Snapshot, take_snapshot
from genome._parsing.languages import QUERIES, language_of

if TYPE_CHECKING:
    from genome._parsing.outline import Outline

_FORMAT = 1
_FILES_PER_WRITE = 300


class Index:
    """Snapshots and outlines. Under a deadline each call returns in time, with what it has."""

    def __init__(self, repo: Repo, cache_dir: Path, deadline: Deadline = NEVER) -> None:
        self.repo = repo
        self.deadline = deadline
        self.store = Store(cache_dir / "genome" / f"{repo.key}-{index_version()}.sqlite", deadline)

    def within(self, share: float) -> "Index":
        """The same index, with only this share of the time that is left."""
        hurried = copy.copy(self)
        hurried.deadline = self.deadline.share(share)
        return hurried

    def snapshot(self, at: str | None = None, narrow: Narrow | None = None) -> Snapshot:
        """The revision `at`, or else what is on disk now. Raises `InputError` if there is no such commit."""
        return take_snapshot(self.repo, self.store, at, self.deadline, narrow)

    def outlines(self, snapshot: Snapshot, paths: Iterable[str] | None = None) -> "dict[str, Outline]":
        """The outline of each readable file in a known language. Those not cached are parsed in the order given."""
        from msgspec import msgpack

        from genome._parsing.outline import Outline

        source = [path for path in (snapshot.files if paths is None else paths) if language_of(path)]
        encoded = self.by_blob("outline", snapshot, source, lambda missing: self._parse(snapshot, missing))
        decoder = msgpack.Decoder(Outline)
        return {path: decoder.decode(value) for path, value in encoded.items()}

    def by_blob(
        self,
        kind: str,
        snapshot: Snapshot,
        paths: Iterable[str],
        make: Callable[[list[str]], Iterable[tuple[str, bytes]]],
    ) -> dict[str, bytes]:
        """A value for each readable path that depends on its bytes and extension alone. `make` gives the new ones."""
        files = snapshot.files
        keys = {path: f"{kind}:{blob}{_extension(path)}" for path in paths if (blob := files[path].blob)}
        values = self.store.get_many(keys.values())
        missing = {key: path for path, key in keys.items() if key not in values}
        if missing and not self.deadline.passed():
            fresh = {}
            for path, value in make(list(missing.values())):
                values[keys[path]] = fresh[keys[path]] = value
                if len(fresh) == _FILES_PER_WRITE:
                    self.store.put_many(fresh)
                    fresh.clear()
                if self.deadline.passed():
                    break
            self.store.put_many(fresh)
        return {path: values[key] for path, key in keys.items() if key in values}

    def _parse(self, snapshot: Snapshot, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        from msgspec import msgpack

        from genome._parsing.outline import Outline
        from genome._parsing.worker import parse_all

        for path, _, encoded in parse_all(snapshot.read(paths), self.deadline):
            yield path, encoded or msgpack.encode(Outline())


@cache
def index_version() -> str:
    """Changes whenever cached values might. A cache built from outlines should have it in its name."""
    queries = b"".join(path.read_bytes() for path in sorted(QUERIES.iterdir()))
    return f"{zlib.crc32(f'{_FORMAT} {__version__} {sys.version_info[:2]}'.encode() + queries):08x}"


def _extension(path: str) -> str:
    dot = path.rfind(".")
    return path[dot:] if dot > path.rfind("/") else ""
