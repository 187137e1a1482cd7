"""Reading files from disk, noticing when they change, and listing a folder that is not a git repository."""

import os
import stat
import sys
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from agent_hooks.base.repo import find_repo
from genome.files import encodings
from genome.files.objects import decode
from genome.files.patterns import MatchingBudget, Patterns
from replay_corpus.base.deadline import Deadline

MAX_FOLDER_ENTRIES = 100_000
"""Where the walk of a plain folder stops. It may be a whole home folder."""
_MAX_IGNORE_BYTES = 1_000_000
# A file written this recently could change again and keep its times, so its stamp is not trusted.
_FINE_CLOCK_NS = 20_000_000
_COARSE_CLOCK_NS = 2_000_000_000
# A file may be replaced between `stat` and `open`, so never follow a link or block on a pipe.
_READING = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_BINARY", "O_NOFOLLOW", "O_NONBLOCK"))
# Skipped in a plain folder, where git cannot say what is tracked.
_NEVER_ENTERED = {".git", ".hg", ".svn", "node_modules", "__pycache__", ".cache", ".ssh", ".gnupg", ".aws"}
_NAMES_ARE_UTF_8 = sys.getfilesystemencoding() == "utf-8"


def os_path(path: str) -> str:
    """A snapshot's path as `os` takes it. Ours are read as UTF-8 in every locale, as git stores them."""
    return path if _NAMES_ARE_UTF_8 else os.fsdecode(path.encode(errors="surrogateescape"))


def _from_os(name: str) -> str:
    return name if _NAMES_ARE_UTF_8 else decode(os.fsencode(name))


class Disk:
    """The files under a root. Symbolic links are never followed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._prefix = os.path.join(root, "")
        self._folders: dict[str, int | None] = {"": _folder_stamp(self._prefix) or 0}

    def is_folder(self, folder: str) -> bool:
        return self.folder_stamp(folder) is not None

    def folder_stamp(self, folder: str) -> int | None:
        """Its `settled_stamp` when it was first looked at. None unless it is a plain folder."""
        unknown = []
        while folder not in self._folders:
            unknown.append(folder)
            folder = folder.rpartition("/")[0]
        stamp = self._folders[folder]
        for each in reversed(unknown):
            is_inside = stamp is not None and each.rpartition("/")[2] != ".."
            stamp = self._folders[each] = _folder_stamp(self._prefix + os_path(each)) if is_inside else None
        return stamp

    def stat(self, path: str) -> os.stat_result | None:
        """None unless it is a regular file."""
        try:
            status = os.lstat(self._prefix + os_path(path))
        except OSError:
            return None
        folder = path.rpartition("/")[0]
        is_inside = self._folders.get(folder) or self.is_folder(folder)
        return status if is_inside and stat.S_ISREG(status.st_mode) else None

    def read(self, path: str, limit: int) -> bytes | None:
        """None unless it is a readable, regular file of at most `limit` bytes."""
        status = self.stat(path)
        return self.read_as_seen(path, status) if status and status.st_size <= limit else None

    def read_as_seen(self, path: str, status: os.stat_result) -> bytes | None:
        """Like `read`, for a caller that has just called `stat`."""
        try:
            descriptor = os.open(self._prefix + os_path(path), _READING)
        except OSError:
            return None
        try:
            data = os.read(descriptor, status.st_size)
            while len(data) < status.st_size and (more := os.read(descriptor, status.st_size - len(data))):
                data += more
            return data
        except OSError:
            return None
        finally:
            os.close(descriptor)


def stamp_of(status: os.stat_result) -> int:
    """Changes with a file's bytes or a folder's entries. The ctime and inode show an edit that keeps the mtime."""
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def settled_stamp(status: os.stat_result) -> int:
    """The stamp, or 0 if the last change is so recent that another could leave the stamp as it is."""
    now = time.time_ns()
    for moment in (status.st_mtime_ns, status.st_ctime_ns):
        if abs(now - moment) <= (_FINE_CLOCK_NS if moment % 10**9 else _COARSE_CLOCK_NS):
            return 0
    return stamp_of(status)


def _folder_stamp(path: str) -> int | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return settled_stamp(status) if stat.S_ISDIR(status.st_mode) else None


def holds_home(folder: Path) -> bool:
    """Whether it is the user's home folder, or one above that."""
    return Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(folder)


def is_checked_out(root: Path, submodule: str) -> bool:
    path = root / os_path(submodule)
    return path != root and Disk(root).is_folder(submodule) and find_repo(path).root == path


def list_folder(root: Path, folder: str, deadline: Deadline) -> tuple[list[str], bool]:
    """The files that no `.gitignore` at or below `folder` excludes, shallowest first, and whether that is all."""
    disk = Disk(root)
    paths: list[str] = []
    seen = 0
    deadline = deadline.essential()
    budget = MatchingBudget(MAX_FOLDER_ENTRIES)
    waiting: deque[tuple[str, Sequence[tuple[str, Patterns]]]] = deque([(f"{folder}/" if folder else "", ())])
    while waiting:
        prefix, rules = waiting.popleft()
        if lines := disk.read(f"{prefix}.gitignore", _MAX_IGNORE_BYTES):
            rules = ((prefix, Patterns(encodings.decode(lines)[0].split("\n"), budget)), *rules)
        for name, is_folder in entries(root / os_path(prefix)):
            if name in _NEVER_ENTERED:
                continue
            seen += 1
            if seen > MAX_FOLDER_ENTRIES or deadline.passed() or budget.is_spent():
                return paths, False
            path = f"{prefix}{name}/" if is_folder else prefix + name
            if _is_ignored(path, rules):
                continue
            if not is_folder:
                paths.append(path)
            elif not disk.stat(f"{path}pyvenv.cfg"):
                waiting.append((path, rules))
    return paths, not budget.is_spent()


def _is_ignored(path: str, rules: Sequence[tuple[str, Patterns]]) -> bool:
    """The rules are by folder, and the deepest that matches decides."""
    path = path.encode(errors="surrogateescape").decode(errors="replace")  # as the patterns were decoded
    verdicts = (patterns.match(path.split("/", prefix.count("/"))[-1]) for prefix, patterns in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def entries(folder: Path | str) -> list[tuple[str, bool]]:
    """Each name in order, and whether it is a plain folder."""
    try:
        with os.scandir(folder) as found:
            return sorted([(_from_os(entry.name), entry.is_dir(follow_symlinks=False)) for entry in found])
    except OSError:
        return []
