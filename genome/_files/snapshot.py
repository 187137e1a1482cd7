"""The files of a commit, a work tree or a plain folder, each named by the git blob id of its exact bytes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from agent_hooks._base import git
from agent_hooks._base.deadline import Deadline
from agent_hooks._base.errors import InputError
from agent_hooks._base.repo import Repo
from agent_hooks._base.store import Store
from genome._files import objects as _objects
from genome._files.listing import Disk, is_checked_out
from genome._files.objects import MAX_FILE_BYTES as MAX_FILE_BYTES
from genome._files.objects import File as File
from genome._files.scan import Narrow, scan_disk


@dataclass(kw_only=True)
class Snapshot:
    """Regular files only: a link is never listed or followed."""

    repo: Repo
    commit: str | None
    """For a work tree, its head. None in a plain folder and before the first commit."""
    live: bool
    """The bytes come from the disk."""
    files: dict[str, File] = field(default_factory=dict)
    """By POSIX path from `repo.root`, sorted. A name's undecodable bytes are surrogates, as in `os.fsdecode`."""
    complete: bool = True
    """False if the deadline, or the limit on a plain folder, cut it short."""
    uncommitted: list[str] = field(default_factory=list)
    """The files of a work tree that differ from its head, or are new."""
    links: set[str] = field(default_factory=set)
    """The symbolic links of a commit."""
    _submodules: dict[str, Path] = field(default_factory=dict)

    def inner(self, path: str) -> str:
        """The path from the folder that the user named."""
        return path[len(self.repo.folder) + 1 :] if self.repo.folder else path

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Each path, in order, with the bytes that its blob id names. Leaves out a file that has changed since."""
        readable = [path for path in paths if self.files[path].blob]
        if self.live:
            disk = Disk(self.repo.root)
            for path in readable:
                data = disk.read(path, MAX_FILE_BYTES)
                if data is not None and _objects.blob_id(data) == self.files[path].blob:
                    yield path, data
            return
        for root, run in groupby(readable, lambda path: self._submodules.get(path, self.repo.root)):
            some = list(run)
            blobs = _objects.read_blobs(root, [self.files[path].blob for path in some])
            yield from ((path, data) for path, data in zip(some, blobs, strict=True) if data is not None)


def take_snapshot(
    repo: Repo, store: Store, at: str | None, deadline: Deadline, narrow: Narrow | None
) -> Snapshot:
    """The revision `at`, or else what is on disk now. A bare repository stands for its head."""
    commit = git.find_commit(repo.root, "HEAD" if at is None else at) if repo.git_dir else None
    # Asking raises git's own reason, if it refuses the repository.
    is_repository = commit or (repo.git_dir and git.is_repository(repo.root))
    if at is not None and not commit:
        where = repo.root if is_repository else f"{repo.root}, which is not a git repository"
        raise InputError(f"there is no commit {at!r} in {where}")
    snapshot = Snapshot(repo=repo, commit=commit, live=not (at or repo.bare))
    if snapshot.live:
        snapshot.files, snapshot.uncommitted, snapshot.complete = scan_disk(
            repo, commit, store, deadline, narrow
        )
    elif commit:
        _add_commit(snapshot, "", commit, deadline)
    snapshot.files = {path: snapshot.files[path] for path in sorted(snapshot.files)}
    return snapshot


def _add_commit(snapshot: Snapshot, prefix: str, commit: str, deadline: Deadline) -> None:
    root = snapshot.repo.root / prefix
    entries, finished = _objects.list_tree(root, commit, "" if prefix else snapshot.repo.folder, deadline)
    snapshot.complete &= finished
    for mode, id, size, name in entries:
        path = prefix + name
        if mode == _objects.LINK_MODE:
            snapshot.links.add(path)
        elif mode != _objects.SUBMODULE_MODE:
            snapshot.files[path] = File(id if size is not None and size <= MAX_FILE_BYTES else "", size or 0)
            if prefix:
                snapshot._submodules[path] = root
        elif is_checked_out(root, name) and git.find_commit(root / name, id):
            _add_commit(snapshot, f"{path}/", id, deadline)
