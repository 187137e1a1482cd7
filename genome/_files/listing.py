"""Which paths a work tree or a plain folder holds, under its ignore rules."""

import contextlib
import os
import re
import stat
from collections import deque
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from agent_hooks._base.deadline import Deadline
from agent_hooks._base.git import GitError
from agent_hooks._base.repo import find_repo
from genome._files.objects import SUBMODULE_MODE, decode, output
from genome._files.patterns import MatchingBudget, Patterns

MAX_FOLDER_ENTRIES = 100_000
"""Where the walk of a plain folder stops. It may be a home folder, and no project."""
_MAX_IGNORE_BYTES = 1_000_000
_QUICK_WALK_FILES = 10_000  # in a larger work tree, the search for new files is not worth overtime
_RISKY_WALK_SECONDS = 2.0
_RISKY_IGNORE_BYTES = 100_000
_STARS = re.compile(rb"\*+")
# With no repository to say what is tracked, these are never a project's own files.
_NEVER_ENTERED = {".git", ".hg", ".svn", "node_modules", "__pycache__", ".cache", ".ssh", ".gnupg", ".aws"}


class Disk:
    """Files under a root, reached through no link."""

    def __init__(self, root: Path) -> None:
        self._prefix = os.path.join(root, "")
        self._real = {"": True}

    def is_folder(self, folder: str) -> bool:
        unknown = []
        while folder not in self._real:
            unknown.append(folder)
            folder = folder.rpartition("/")[0]
        real = self._real[folder]
        for each in reversed(unknown):
            real = self._real[each] = real and self._is_plain_folder(each)
        return real

    def stat(self, path: str) -> os.stat_result | None:
        """None unless it is a regular file."""
        try:
            status = os.lstat(self._prefix + path)
        except OSError:
            return None
        return status if stat.S_ISREG(status.st_mode) and self.is_folder(path.rpartition("/")[0]) else None

    def read(self, path: str, limit: int) -> bytes | None:
        """None unless it is a readable, regular file of at most `limit` bytes."""
        status = self.stat(path)
        if status is None or status.st_size > limit:
            return None
        try:
            with open(self._prefix + path, "rb") as file:
                return file.read(status.st_size)
        except OSError:
            return None

    def _is_plain_folder(self, folder: str) -> bool:
        if folder.rpartition("/")[2] == "..":
            return False
        try:
            return stat.S_ISDIR(os.lstat(self._prefix + folder).st_mode)
        except OSError:
            return False


def list_work_tree(root: Path, folder: str, deadline: Deadline) -> tuple[dict[str, str], bool]:
    """Each path, submodules' included, with its staged blob id ("" if new), and whether there was time for all."""
    scope = ("--", f":(literal){folder}") if folder else ()
    staged, complete = output(root, "ls-files", "-z", "-t", "--stage", *scope, deadline=deadline.essential())
    new, finished = "", True
    if folder or not holds_home(root):  # beside a repository of dotfiles lies everything that the user has
        others = ("ls-files", "-z", "--others", "--exclude-standard", *scope)
        walking = deadline.share(0.5)
        is_small = staged.count("\0") <= _QUICK_WALK_FILES
        walking = walking.essential() if is_small else walking
        if _may_stall_git(root, folder, staged):
            left = walking.left()
            walking = Deadline(_RISKY_WALK_SECONDS if left is None else min(left, _RISKY_WALK_SECONDS))
        new, finished = output(root, *others, deadline=walking)
    # A final slash marks a repository of its own, such as a nested worktree.
    paths = {path: "" for path in new.split("\0")[:-1] if not path.endswith("/")}
    disk = Disk(root)
    for line in staged.split("\0")[:-1]:
        head, _, path = line.partition("\t")
        if head[0] == "S" and not disk.is_folder(path.rpartition("/")[0]):  # outside a sparse checkout
            continue
        if not head.startswith(SUBMODULE_MODE, 2):
            paths[path] = head[9:-2]  # after the tag and the mode, and before the stage
        elif is_checked_out(root, path):
            with contextlib.suppress(GitError):  # a broken submodule must not cost the whole project
                inner, whole = list_work_tree(root / path, "", deadline)
                paths |= {f"{path}/{name}": blob for name, blob in inner.items()}
                complete &= whole
    return paths, complete and finished


def _may_stall_git(root: Path, folder: str, staged: str) -> bool:
    """Git's own matching can take exponential time on a crafted `.gitignore`, so its search then needs a limit."""
    tracked = (before.rpartition("\0")[2].partition("\t")[2] for before in staged.split("/.gitignore\0")[:-1])
    disk = Disk(root)
    for each in {*tracked, *map(str, PurePosixPath(folder, ".gitignore").parents)}:
        path = f"{each}/.gitignore".removeprefix("./")
        if status := disk.stat(path):
            lines = (disk.read(path, _RISKY_IGNORE_BYTES) or b"").split(b"\n")
            wildcards = [len(_STARS.findall(line)) for line in lines if b"*" in line and line[:1] != b"#"]
            # Each wildcard can multiply git's steps by the length of a name.
            if (
                status.st_size > _RISKY_IGNORE_BYTES
                or sum(10 ** min(count, 9) for count in wildcards) >= 10**5
            ):
                return True
    return False


def holds_home(folder: Path) -> bool:
    """Whether it is the user's home folder, or one above that."""
    return Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(folder)


def is_checked_out(root: Path, submodule: str) -> bool:
    path = root / submodule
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
            rules = ((prefix, Patterns(decode(lines).removeprefix("\ufeff").split("\n"))), *rules)
        for name, is_folder in _entries(root / prefix):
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
    return paths, True


def _is_ignored(path: str, rules: Sequence[tuple[str, Patterns]]) -> bool:
    """The rules are by folder, and the deepest that matches decides."""
    verdicts = (patterns.match(path[len(prefix) :]) for prefix, patterns in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _entries(folder: Path) -> list[tuple[str, bool]]:
    try:
        with os.scandir(folder) as entries:
            found = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries]
    except OSError:
        return []
    return sorted(entry for entry in found if entry[0] not in _NEVER_ENTERED)
