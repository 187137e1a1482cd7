"""The blob ids of the files on disk. A file is read again only when its size or times have changed.

They are hashed here, because the ids in git's index are of bytes that filters and `autocrlf` have changed.
"""

from collections.abc import Callable, Collection, Sequence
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
Narrow = Callable[[str | None, Sequence[str], Deadline], Sequence[str]]
"""Given the head, every path on disk and the deadline, chooses those to look at."""


class Scan(NamedTuple):
    seen: dict[str, Seen]
    uncommitted: list[str]
    complete: bool


def scan_disk(repo: Repo, head: str | None, store: Store, deadline: Deadline, narrow: Narrow | None) -> Scan:
    """When time runs out, the files that were not reached are given as they were last seen."""
    disk = Disk(repo.root)
    staged, changes, paths, listed = _list(repo, disk, head, store, deadline.share(0.7))
    if narrow and len(chosen := narrow(head, paths, deadline)) < len(paths):
        paths, listed = chosen, False
    cheap = deadline.essential() if listed else deadline
    key = f"disk:{blob_id(b'', like=head)}:{repo.root / repo.folder}"  # apart for each hash function
    saved = None if paths and cheap.passed() else store.load(key, deadline)  # slow for 100,000 files
    known: dict[str, Seen] = saved or {}
    if not paths and not listed:
        paths = narrow(head, list(known), deadline) if narrow else list(known)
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


def _list(
    repo: Repo, disk: Disk, head: str | None, store: Store, deadline: Deadline
) -> tuple[dict[str, str], Collection[str], Sequence[str], bool]:
    """What git has staged, what of that differs from the head, the paths, and whether there was time for all."""
    if repo.git_dir:
        staged, changes, listed = list_work_tree(disk, repo.folder, head, store, deadline)
        if staged or not listed or not repo.folder:
            return staged, changes, list(staged), listed
    # No repository, or a folder that it ignores.
    return {}, (), *list_folder(repo.root, repo.folder, deadline)


def _refresh(seen: dict[str, Seen], disk: Disk, head: str | None, deadline: Deadline) -> bool:
    """Sizes first and ids after, since a map can be made of sizes alone. False if time ran out."""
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
