"""The files of a commit, a work tree or a plain folder, each named by the git blob id of its exact bytes."""

import contextlib
import hashlib
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

from agent_hooks.base.errors import InputError
from agent_hooks.base.memory import BoundedCache
from agent_hooks.base.repo import Repo
from genome.files import objects
from genome.files.encodings import Encoding
from genome.files.listing import Disk, is_checked_out, os_path
from genome.files.objects import File, max_bytes
from genome.files.scan import DiskListing, Seen, read_unchanged, scan_disk
from genome.files.text import FileText, read_text
from replay_corpus.base import git
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.store import Store

_recent = BoundedCache[tuple[str, str, Encoding], FileText](48_000_000, lambda file: len(file.data))
"""By path, blob id and encoding. Each stage of indexing, and each grep, reads the same files again."""


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """Regular files only: a link is never listed or followed."""

    repo: Repo
    commit: str | None
    """For a work tree, its head. None in a plain folder and before the first commit."""
    live: bool
    """True for the files on disk, and False for those of a commit."""
    files: dict[str, File] = field(default_factory=dict)
    """By POSIX path from `repo.root`, sorted. A name's undecodable bytes are surrogates, as in `os.fsdecode`."""
    complete: bool = True
    """False if the deadline, or the limit on a plain folder, cut it short."""
    uncommitted: list[str] = field(default_factory=list)
    """The files of a work tree that differ from its head, or are new."""
    links: set[str] = field(default_factory=set)
    """The symbolic links of a commit."""
    encodings: Mapping[str, Encoding] = field(default_factory=dict)
    """The files that the settings or `.gitattributes` say are not in UTF-8."""
    _seen: dict[str, Seen] = field(default_factory=dict, compare=False, repr=False)
    _submodules: dict[str, Path] = field(default_factory=dict)

    @cached_property
    def digest(self) -> bytes:
        """Equal for two snapshots with the same paths, bytes and encodings. An unread file counts by its size."""
        contents = [blob or str(size) for blob, size in self.files.values()]
        listing = "\0".join([*self.files, *contents, *self.encodings, *self.encodings.values()])
        return hashlib.sha256(listing.encode(errors="surrogatepass")).digest()

    def without(self, paths: Iterable[str]) -> "Snapshot":
        """A copy that lacks these files."""
        gone = set(paths)
        return replace(self, files={path: file for path, file in self.files.items() if path not in gone})

    def inner(self, path: str) -> str:
        """The path from the folder that the user named."""
        return path[len(self.repo.folder) + 1 :] if self.repo.folder else path

    def encoding(self, path: str) -> Encoding:
        """The file's encoding, unless it starts with a byte order mark."""
        return self.encodings.get(path, "utf-8")

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Each path, in order, with the bytes that its blob id names. Leaves out a file if those are gone."""
        return ((file.path, file.data) for file in self.texts(paths))

    def texts(self, paths: Iterable[str]) -> Iterator[FileText]:
        """The same files, decoded."""
        files, encoding = self.files, self.encodings.get
        keys = [(path, blob, encoding(path, "utf-8")) for path in paths if (blob := files[path].blob)]
        cached = list(map(_recent.values.get, keys))
        missing = [key[0] for key, file in zip(keys, cached, strict=True) if file is None]
        with contextlib.closing(self._read_uncached(missing)) as answers:
            for key, file in zip(keys, cached, strict=True):
                if file is None and (data := next(answers)) is not None:
                    file = read_text(key[0], data, key[2])
                    _recent.update({key: file})
                if file is not None:
                    yield file

    def _read_uncached(self, paths: Sequence[str]) -> Generator[bytes | None, None, None]:
        if self.live:
            disk = Disk(self.repo.root)
            yield from (read_unchanged(disk, path, self._seen[path]) for path in paths)
        else:
            for root, run in groupby(paths, lambda path: self._submodules.get(path, self.repo.root)):
                yield from objects.read_blobs(root, [self.files[path].blob for path in run])


def find_revision(repo: Repo, at: str | None) -> str | None:
    """The commit that `at` names, or else the head if there is one. Raises `InputError` if `at` names none."""
    commit = git.find_commit(repo.root, "HEAD" if at is None else at) if repo.git_dir else None
    # If git refuses the repository, asking raises its reason.
    is_repository = commit or (repo.git_dir and git.is_repository(repo.root))
    if at is not None and not commit:
        where = repo.root if is_repository else f"{repo.root}, which is not a git repository"
        raise InputError(f"there is no commit {at!r} in {where}")
    return commit


def disk_snapshot(
    repo: Repo, listing: DiskListing, store: Store, deadline: Deadline, last: Snapshot | None
) -> Snapshot:
    """The listed files as they are now. If nothing has changed since the snapshot `last`, that one is returned."""
    seen, uncommitted, complete = scan = scan_disk(repo, listing, store, deadline)
    if last and last.commit == listing.head and scan == (last._seen, last.uncommitted, last.complete):
        return last
    files = {path: File(seen[path][1], seen[path][2]) for path in sorted(seen)}
    return Snapshot(
        repo=repo,
        commit=listing.head,
        live=True,
        files=files,
        uncommitted=uncommitted,
        complete=complete,
        _seen=seen,
    )


def commit_snapshot(repo: Repo, at: str | None, deadline: Deadline, last: Snapshot | None) -> Snapshot:
    """The revision `at`, or else the head. If that is the snapshot `last`, it is returned."""
    if last and at and last.commit == at and last.complete:
        return last
    commit = find_revision(repo, at)
    snapshot = Snapshot(repo=repo, commit=commit, live=False)
    complete = _add_commit(snapshot, "", commit, deadline) if commit else True
    return replace(snapshot, files=dict(sorted(snapshot.files.items())), complete=complete)


def _add_commit(snapshot: Snapshot, prefix: str, commit: str, deadline: Deadline) -> bool:
    """Add the files of a commit of the repository, or of its submodule at `prefix`. False if time ran out."""
    root = snapshot.repo.root / os_path(prefix)
    entries, finished = objects.list_tree(root, commit, "" if prefix else snapshot.repo.folder, deadline)
    for mode, id, size, name in entries:
        path = prefix + name
        if mode == objects.LINK_MODE:
            snapshot.links.add(path)
        elif mode != objects.SUBMODULE_MODE:
            snapshot.files[path] = File(id if size is not None and size <= max_bytes(path) else "", size or 0)
            if prefix:
                snapshot._submodules[path] = root
        elif is_checked_out(root, name) and git.find_commit(root / os_path(name), id):
            finished &= _add_commit(snapshot, f"{path}/", id, deadline)
    return finished
