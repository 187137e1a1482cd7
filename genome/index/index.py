"""A repository's source index. It is keyed by blob, so a file is parsed once for every commit and worktree."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from agent_hooks.base.memory import BoundedCache, Memo, Memory
from agent_hooks.base.repo import Repo
from genome.files.scan import DiskListing, list_disk
from genome.files.snapshot import Snapshot, commit_snapshot, disk_snapshot, find_revision
from genome.files.text import FileText
from genome.parsing.languages import language_of
from replay_corpus.base.deadline import NEVER, Deadline
from replay_corpus.base.folders import private_dir
from replay_corpus.base.store import Store, code_version

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from genome.parsing.outline import Declaration, Outline

_Make = Callable[[list[str]], Iterable[tuple[str, bytes]]]

_FILES_PER_WRITE = 300
_FILES_WORTH_A_LOCK = 50
_MAX_WAIT_SECONDS = 20.0  # the other process may have been suspended
_OPEN_INDEXES = 4
_MAX_REMEMBERED_BYTES = 64_000_000
_opening = threading.Lock()
_COMMIT_SNAPSHOT, _DISK_SNAPSHOT = Memo[Snapshot](), Memo[Snapshot]()


class Index:
    """Snapshots, and cached facts about their files. Threads may share one, and it may live as long as the process.

    Under a deadline each call returns in time, with what it has.
    """

    def __init__(self, repo: Repo, cache_dir: Path) -> None:
        self.repo = repo
        self.store = Store(cache_dir / "genome" / f"{repo.key}-{index_version()}.sqlite")
        self.memory: Memory = {}
        self._blob_values = BoundedCache[str, bytes](_MAX_REMEMBERED_BYTES, len)
        self._lock: BaseFileLock | None = None

    def snapshot(self, at: str | None = None, deadline: Deadline = NEVER) -> Snapshot:
        """The revision `at`, or else what is on disk now. A bare repository stands for its head.

        Raises `InputError` if there is no such commit. To read files as text, use `load_snapshot`, which adds their
        encodings.
        """
        if at is None and not self.repo.bare:
            return self.snapshot_of(self.list_disk(deadline), deadline)
        snapshot = commit_snapshot(self.repo, at, deadline, _COMMIT_SNAPSHOT.last(self.memory))
        return _COMMIT_SNAPSHOT.put(self.memory, None, snapshot)

    def list_disk(self, deadline: Deadline) -> DiskListing:
        return list_disk(self.repo, find_revision(self.repo, None), self.store, deadline)

    def snapshot_of(self, listing: DiskListing, deadline: Deadline) -> Snapshot:
        snapshot = disk_snapshot(self.repo, listing, self.store, deadline, _DISK_SNAPSHOT.last(self.memory))
        return _DISK_SNAPSHOT.put(self.memory, None, snapshot)

    def outlines(
        self, snapshot: Snapshot, paths: Iterable[str] | None = None, deadline: Deadline = NEVER
    ) -> "dict[str, Outline]":
        """The outline of each readable file in a known language. Those not cached are parsed in the order given."""
        from msgspec import msgpack

        from genome.parsing.outline import Outline

        decode = msgpack.Decoder(Outline).decode
        return {
            path: decode(value) for path, value in self._encoded_outlines(snapshot, paths, deadline).items()
        }

    def declarations(self, snapshot: Snapshot, paths: Iterable[str]) -> "dict[str, tuple[Declaration, ...]]":
        """The definitions of `outlines`, without the names that they use, which take most of the time to decode."""
        from msgspec import msgpack

        from genome.parsing.outline import Declarations

        decode = msgpack.Decoder(Declarations).decode
        encoded = self._encoded_outlines(snapshot, paths, NEVER)
        return {path: decode(value).definitions for path, value in encoded.items()}

    def _encoded_outlines(
        self, snapshot: Snapshot, paths: Iterable[str] | None, deadline: Deadline
    ) -> dict[str, bytes]:
        from msgspec import msgpack

        from genome.parsing.outline import Outline
        from genome.parsing.worker import parse_all

        def parse(missing: list[str]) -> Iterator[tuple[str, bytes]]:
            for path, encoded in parse_all(snapshot.texts(missing), deadline):
                yield path, encoded or msgpack.encode(Outline())

        source = [path for path in (snapshot.files if paths is None else paths) if language_of(path)]
        return self.by_blob("outline", snapshot, source, parse, deadline)

    def from_text(
        self,
        kind: str,
        snapshot: Snapshot,
        paths: Iterable[str],
        make: Callable[[FileText], bytes],
        deadline: Deadline = NEVER,
    ) -> dict[str, bytes]:
        """`by_blob`, for a value that is made from one file's text."""

        def read(missing: list[str]) -> Iterator[tuple[str, bytes]]:
            return ((file.path, make(file)) for file in snapshot.texts(missing))

        return self.by_blob(kind, snapshot, paths, read, deadline)

    def by_blob(
        self,
        kind: str,
        snapshot: Snapshot,
        paths: Iterable[str],
        make: _Make,
        deadline: Deadline = NEVER,
    ) -> dict[str, bytes]:
        """A cached value for each readable path. `make` may use only its bytes, extension and encoding."""
        keys = _blob_keys(kind, snapshot, paths)
        known = self._blob_values.values
        fetched = self._fetch(
            snapshot, {path: key for path, key in keys.items() if key not in known}, make, deadline
        )
        self._blob_values.update(fetched)
        return {
            path: value
            for path, key in keys.items()
            if (value := known.get(key, fetched.get(key))) is not None
        }

    @contextlib.contextmanager
    def building(self, deadline: Deadline) -> Iterator[None]:
        """Wait for any other process or thread that is filling the cache, so that only one does the work.

        The block runs at the deadline even without the lock. It should first check the store again.
        """
        from filelock import FileLock

        if self._lock is None:
            self._lock = FileLock(self.store.path.with_suffix(".lock"), mode=0o600)
        left = deadline.left()
        with contextlib.ExitStack() as held:
            with contextlib.suppress(OSError):  # a timeout, or a folder that cannot be written
                private_dir(self.store.path.parent)
                held.enter_context(self._lock.acquire(_MAX_WAIT_SECONDS if left is None else left))
            yield

    def _fetch(
        self, snapshot: Snapshot, keys: dict[str, str], make: _Make, deadline: Deadline
    ) -> dict[str, bytes]:
        """The values by key, for keys given by path: from the store, or else made and stored."""
        values = self.store.get_many(keys.values(), deadline)
        missing = {key: path for path, key in keys.items() if key not in values}
        if not missing or deadline.passed():
            return values
        # Replay's workers read different commits, and must not wait for each other.
        if len(missing) < _FILES_WORTH_A_LOCK or not snapshot.live:
            return values | self._make(missing, make, deadline)
        with self.building(deadline):
            values |= self.store.get_many(missing, deadline)
            return values | self._make(
                {key: missing[key] for key in missing if key not in values}, make, deadline
            )

    def _make(self, paths: dict[str, str], make: _Make, deadline: Deadline) -> dict[str, bytes]:
        """Make and store the value for each key, given its path."""
        keys = {path: key for key, path in paths.items()}
        values: dict[str, bytes] = {}
        fresh = {}
        for path, value in make(list(keys)) if keys and not deadline.passed() else ():
            values[keys[path]] = fresh[keys[path]] = value
            if len(fresh) == _FILES_PER_WRITE:
                self.store.put_many(fresh, deadline)
                fresh.clear()
            if deadline.passed():
                break
        self.store.put_many(fresh, deadline)
        return values


def open_index(repo: Repo, cache_dir: Path) -> Index:
    """The one index that this process shares for the repository."""
    with _opening:
        return _shared_index(repo, cache_dir)


_shared_index = lru_cache(_OPEN_INDEXES)(Index)


@cache
def index_version() -> str:
    """For the names of cache files. It changes with the code and the grammars that make the cached values."""
    package = Path(__file__).parents[1]
    parser = find_spec("tree_sitter")
    installed = os.listdir(Path(parser.origin).parents[1]) if parser and parser.origin else []
    grammars = sorted(name for name in installed if name.lower().startswith(("tree_sitter", "pystemmer")))
    return code_version(package / "files", package / "parsing", package / "index", extra=" ".join(grammars))


def _blob_keys(kind: str, snapshot: Snapshot, paths: Iterable[str]) -> dict[str, str]:
    files, encodings = snapshot.files, snapshot.encodings
    return {
        path: f"{kind}:{encodings.get(path, '')}:{blob}{_extension(path)}"
        for path in paths
        if (blob := files[path].blob)
    }


def _extension(path: str) -> str:
    dot = path.rfind(".")
    return path[dot:] if dot > path.rfind("/") else ""
