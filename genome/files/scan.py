"""The blob ids of the files on disk. A file is read again only when its size or times have changed.

They are hashed here, because the ids in git's index are of bytes that filters and `autocrlf` have changed.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from agent_hooks.base.repo import Repo
from genome.files.listing import Disk, list_folder, settled_stamp, stamp_of
from genome.files.objects import blob_id, max_bytes
from genome.files.work_tree import list_work_tree
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.store import Store

Seen = tuple[int, str, int, str]
"""A file's stamp, its blob id, its size, and the id that it would have with Unix line endings."""
_UNSEEN: Seen = (0, "", 0, "")
_LISTING_SHARE = 0.7


class DiskListing(NamedTuple):
    """The paths on disk, before any file has been looked at."""

    disk: Disk
    """It remembers the folders that were looked at."""
    head: str | None
    paths: Sequence[str]
    complete: bool
    """False if these are only some of the paths."""
    staged: Mapping[str, str] = {}
    """The blob id that git's index has for each path, or "" if it is new."""
    changes: Collection[str] = ()
    """The paths that are staged differently from the head."""


class Scan(NamedTuple):
    seen: dict[str, Seen]
    uncommitted: list[str]
    complete: bool


def list_disk(repo: Repo, head: str | None, store: Store, deadline: Deadline) -> DiskListing:
    """If time runs out before any path is listed, the paths are those of the last scan."""
    listing = _list(repo, head, store, deadline.share(_LISTING_SHARE))
    if not listing.paths and not listing.complete:
        return listing._replace(paths=list(store.load(_key(repo, head), deadline) or ()))
    return listing


def scan_disk(repo: Repo, listing: DiskListing, store: Store, deadline: Deadline) -> Scan:
    """When time runs out, the files that were not reached are given as they were last seen."""
    disk, head, paths, listed, staged, changes = listing
    key = _key(repo, head)
    cheap = deadline.essential() if listed else deadline
    saved = None if staged and cheap.passed() else store.load(key, deadline)  # slow for 100,000 files
    known: dict[str, Seen] = saved or {}
    seen = {path: known.get(path, _UNSEEN) for path in paths}
    complete = _refresh(seen, disk, head, deadline) and listed
    if (complete or deadline.left() is None) and seen != known:
        store.save(key, seen, deadline)
    differing = set(changes)
    for path, (_, blob, _, unix) in seen.items() if head else ():
        id = staged.get(path)
        if id == "" or (id and id not in (blob, unix) and blob):
            differing.add(path)
    return Scan(seen, sorted(filter(seen.__contains__, differing)), complete)


def read_unchanged(disk: Disk, path: str, seen: Seen) -> bytes | None:
    """The bytes that the file had when it was scanned, or None if it has changed since."""
    stamp, blob, _, _ = seen
    data = disk.read(path, max_bytes(path))
    if data is None or ((status := disk.stat(path)) and stamp_of(status) == stamp):
        return data
    return data if blob_id(data, like=blob) == blob else None


def _key(repo: Repo, head: str | None) -> str:
    """A repository that is made anew may use another hash function, so that is part of the key."""
    return f"disk:{blob_id(b'', like=head)}:{repo.root / repo.folder}"


def _list(repo: Repo, head: str | None, store: Store, deadline: Deadline) -> DiskListing:
    disk = Disk(repo.root)
    if repo.git_dir:
        staged, changes, listed = list_work_tree(disk, repo.folder, head, store, deadline)
        if staged or not listed or not repo.folder:
            return DiskListing(disk, head, list(staged), listed, staged, changes)
    # No repository, or a folder that it ignores.
    return DiskListing(disk, head, *list_folder(repo.root, repo.folder, deadline))


def _refresh(seen: dict[str, Seen], disk: Disk, head: str | None, deadline: Deadline) -> bool:
    """Update `seen`, and return False if time ran out. Sizes come before ids, since a map needs only sizes."""
    changed = []
    for path in deadline.essential().during(list(seen)):
        if (status := disk.stat(path)) is None:
            del seen[path]
        elif seen[path][0] != stamp_of(status):
            seen[path] = (0, "", status.st_size, "")
            changed.append((path, status))
    for path, status in deadline.during(changed):
        stamp = settled_stamp(status)
        if status.st_size <= max_bytes(path) and (data := disk.read_as_seen(path, status)) is not None:
            unix = (
                blob_id(data.replace(b"\r\n", b"\n"), like=head)
                if b"\r\n" in data and b"\0" not in data
                else ""
            )
            seen[path] = (stamp, blob_id(data, like=head), len(data), unix)
    return not (deadline if changed else deadline.essential()).passed()
