"""Reading git's listings and blobs, within a deadline. An object that a partial clone lacks is never fetched."""

import hashlib
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from replay_corpus.base import git
from replay_corpus.base.deadline import Deadline

MAX_FILE_BYTES = 1_000_000
"""A larger file is listed and never read."""
_MAX_NOTEBOOK_BYTES = 200_000_000
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
_SHA256_DIGITS = 64
_IDS_PER_WRITE = 50  # fewer bytes than the smallest pipe holds, so a write never waits for a read


def max_bytes(path: str) -> int:
    """The size above which the file is not read. A notebook is mostly plots, which its reader skips."""
    return _MAX_NOTEBOOK_BYTES if path.endswith(".ipynb") else MAX_FILE_BYTES


class File(NamedTuple):
    blob: str
    """Empty if it was not read: it is too large, unreadable or missing from a partial clone, or time ran out."""
    size: int


class TreeEntry(NamedTuple):
    mode: str
    id: str
    size: int | None
    """None if the object is not in this clone."""
    path: str


def blob_id(data: bytes, like: str | None = None) -> str:
    """Git's id for these bytes. `like` is any id from the repository, and tells SHA-256 from SHA-1."""
    algorithm = hashlib.sha256 if like and len(like) == _SHA256_DIGITS else hashlib.sha1
    return algorithm(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def decode(data: bytes) -> str:
    """Git's output as text. The bytes of a name that is not UTF-8 are kept, as surrogates."""
    return data.decode(errors="surrogateescape")


def output(folder: Path, *args: str, stdin: bytes = b"", deadline: Deadline) -> tuple[str, bool]:
    """What a git command printed by the deadline, and whether it had finished. Raises `GitError` if it fails."""
    if deadline.left() is None:
        return decode(git.run(folder, *args, stdin=stdin)), True
    with git.start(folder, *args, stderr=subprocess.PIPE) as process, deadline.killing(process):
        printed, complaint = process.communicate(stdin)
    if process.returncode and not deadline.passed():
        raise git.GitError(f"git {args[0]} in {folder}: {' '.join(decode(complaint).split())}")
    return decode(printed), not process.returncode


def list_tree(root: Path, commit: str, folder: str, deadline: Deadline) -> tuple[list[TreeEntry], bool]:
    """Every entry of a commit under `folder`, and whether there was time for all."""
    tree = ("-r", "-z", "--full-tree", commit, "--", *([f":(literal){folder}"] if folder else []))
    try:
        listing, finished = output(root, "ls-tree", "--long", *tree, deadline=deadline)
    except git.GitError:  # a partial clone refuses to tell the size of a blob that it lacks
        return _list_partial_tree(root, commit, tree, deadline)
    entries = []
    for line in listing.split("\0")[:-1]:
        head, _, path = line.partition("\t")
        mode, _, id, size = head.split()
        entries.append(TreeEntry(mode, id, int(size) if size.isdigit() else None, path))
    return entries, finished


def _list_partial_tree(
    root: Path, commit: str, tree: Sequence[str], deadline: Deadline
) -> tuple[list[TreeEntry], bool]:
    listing, listed = output(root, "ls-tree", *tree, deadline=deadline)
    walk = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any", f"{commit}^{{tree}}")
    present, walked = output(root, *walk, deadline=deadline)
    check = "--batch-check=%(objectname) %(objectsize)"
    sized, checked = output(root, "cat-file", check, stdin=present.encode(), deadline=deadline)
    rows = (line.partition(" ") for line in sized.split("\n")[:-1])
    sizes = {id: int(size) for id, _, size in rows if size.isdigit()}
    entries = []
    for line in listing.split("\0")[:-1]:
        head, _, path = line.partition("\t")
        mode, _, id = head.split()
        entries.append(TreeEntry(mode, id, sizes.get(id), path))
    return entries, listed and walked and checked


def read_blobs(root: Path, ids: Sequence[str]) -> Iterator[bytes | None]:
    """The bytes of each blob, in order. None for a blob that has gone."""
    with git.start(root, "cat-file", "--batch") as process:
        assert process.stdin and process.stdout
        for start in range(0, len(ids), _IDS_PER_WRITE):
            some = ids[start : start + _IDS_PER_WRITE]
            process.stdin.write("".join(f"{id}\n" for id in some).encode())
            process.stdin.flush()
            for id in some:
                header = process.stdout.readline().split()
                if not header:
                    raise git.GitError(f"git cat-file in {root}: cannot read the blob {id}")
                yield process.stdout.read(int(header[2]) + 1)[:-1] if len(header) == 3 else None
