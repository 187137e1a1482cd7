"""Finding the repository around a folder, without starting git."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from agent_hooks.base.errors import InputError


class Repo(NamedTuple):
    """A git work tree, a bare repository or a plain folder."""

    root: Path
    git_dir: Path | None = None
    """The git folder that all worktrees share. A plain folder has none."""
    bare: bool = False
    folder: str = ""
    """The subfolder that the user named, as a POSIX path from the root, or ""."""

    @property
    def home(self) -> Path:
        """The path that stands for the repository, the same in all its worktrees."""
        if self.git_dir is None:
            return self.root
        return self.git_dir.parent if self.git_dir.name == ".git" else self.git_dir

    @property
    def key(self) -> str:
        """A file name for this repository's state and caches."""
        return hashlib.sha256(os.fsencode(self.home)).hexdigest()[:16]


def find_repo(named: "str | os.PathLike[str] | None" = None) -> Repo:
    """The repository around the named folder, or else around the working directory."""
    start = Path(os.path.realpath(os.path.expanduser(named or ".")))
    if not start.is_dir():
        raise InputError(f"{named} is not a folder")
    for root in (start, *start.parents):
        if git_dir := _shared_git_dir(root / ".git"):
            is_subfolder = named and start != root and not start.is_relative_to(root / ".git")
            below = start.relative_to(root).as_posix() if is_subfolder else ""
            return Repo(root, git_dir, bare=_holds_only_git(root, git_dir), folder=below)
        if root.name != ".git" and _is_git_dir(root):
            return Repo(root, root, bare=True)
    return Repo(start)


def _is_git_dir(path: Path) -> bool:
    return os.path.isfile(path / "HEAD") and os.path.isdir(path / "objects") and os.path.isdir(path / "refs")


def _shared_git_dir(dot_git: Path) -> Path | None:
    """Follow a `.git` file (worktrees, submodules) and then `commondir` (worktrees)."""
    try:
        if dot_git.is_file():
            dot_git = dot_git.parent / _first_line(dot_git).removeprefix("gitdir:").strip()
        if (dot_git / "commondir").is_file():
            dot_git /= _first_line(dot_git / "commondir")
        return dot_git.resolve() if _is_git_dir(dot_git) else None
    except (OSError, ValueError):
        return None


def _holds_only_git(root: Path, git_dir: Path) -> bool:
    """Whether `root/.git` is itself a bare repository, as after `git clone --bare URL root/.git`."""
    config = git_dir / "config"
    return git_dir.parent == root and config.is_file() and b"\tbare = true" in config.read_bytes()


def _first_line(path: Path) -> str:
    with path.open("rb") as file:
        return os.fsdecode(file.readline(8192)).strip()
