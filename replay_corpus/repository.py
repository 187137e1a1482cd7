"""Facts about the repository that the logs belong to. It may be bare, or a plain folder."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from replay_corpus.base import git as git_module
from replay_corpus.paths import resolve
from replay_corpus.problems import CorpusError

MAX_PLAIN_FILES = 200_000
_NOT_CODE = ("heads/entire/*", "remotes/*/entire/*", "entire/*", "notes/*", "stash")
CODE_REFS = (*(f"--exclude=refs/{pattern}" for pattern in _NOT_CODE), "--all")
"""The arguments that make `git log` walk every ref that holds code."""
_HASH = re.compile(r"[0-9a-f]{7,64}")


class Repository:
    """Each answer is fetched once, and is empty where git has none. Raises `CorpusError` if git cannot run."""

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))
        try:
            self._in_git = git_module.is_repository(self.path)
        except git_module.GitError as error:
            raise CorpusError(str(error)) from None

    def git(self, *args: str, stdin: str = "") -> str:
        if not self._in_git:
            return ""
        try:
            return git_module.run(self.path, *args, stdin=stdin.encode()).decode(errors="surrogateescape")
        except git_module.GitError:
            return ""

    @cached_property
    def checkouts(self) -> list[Path]:
        """The work trees that git knows of, the main one first, or else the folder itself."""
        lines = self.git("worktree", "list", "--porcelain").splitlines()
        listed = [Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]
        # In a submodule, git lists the git folder in place of the work tree.
        own = next(
            (p for p in (self.path, *self.path.parents) if listed and (p / ".git").exists()), self.path
        )
        if any(self.path.is_relative_to(checkout) for checkout in listed):
            return listed
        return [own, *listed]

    @property
    def name(self) -> str:
        return self.checkouts[0].name.removesuffix(".git")

    @cached_property
    def names(self) -> set[str]:
        """Likely names of a clone's folder: this folder's name and those of its remotes."""
        urls = self.git("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
        remote = {re.split(r"[/:\\]", url.rstrip("/"))[-1].removesuffix(".git") for url in urls}
        return {name.lower() for name in (self.name, *remote)}

    @cached_property
    def roots(self) -> list[str]:
        """The checkouts as logs spell them."""
        return [root for checkout in self.checkouts if (root := resolve(str(checkout)))]

    def holds(self, folder: str) -> bool:
        """Whether a folder of this machine is in a checkout, and not in another repository nested there."""
        if not os.path.isabs(folder):
            return False
        path = Path(os.path.realpath(folder))
        for parent in (path, *path.parents):
            if parent in self.checkouts:
                return True
            if os.path.exists(parent / ".git"):
                return False
        return False

    @cached_property
    def listed_refs(self) -> str:
        return self.git("show-ref", "--head")

    @cached_property
    def refs(self) -> dict[str, str]:
        pairs = (line.partition(" ") for line in self.listed_refs.splitlines())
        return {name: target for target, _, name in pairs}

    def branch_tip(self, branch: str) -> str | None:
        if branch.startswith("entire/"):
            return None
        places = ("heads", "remotes/origin", "remotes/upstream")
        return next(filter(None, (self.refs.get(f"refs/{place}/{branch}") for place in places)), None)

    @cached_property
    def default_tips(self) -> list[str]:
        """The tips of the branches that may be the default one, likeliest first."""
        remote = self.git("symbolic-ref", "-q", "refs/remotes/origin/HEAD").strip()
        names = [remote.removeprefix("refs/remotes/origin/"), "main", "master", "trunk", "develop"]
        named = [*map(self.branch_tip, names)]
        head = self.refs.get("HEAD")
        if head not in named and any(tip == head and "/entire/" in name for name, tip in self.refs.items()):
            head = None
        bare = self.git("rev-parse", "--is-bare-repository").startswith("true")
        return [tip for tip in dict.fromkeys([head, *named] if bare else [*named, head]) if tip]

    @cached_property
    def files(self) -> frozenset[str]:
        """The files of HEAD and of the default branch, or those on disk if there is no commit."""
        if self.default_tips:
            tips = {self.default_tips[0], self.refs.get("HEAD", "")} & set(self.default_tips)
            listed = "".join(self.git("ls-tree", "-rz", "--full-tree", "--name-only", tip) for tip in tips)
            return frozenset(listed.split("\0")) - {""}
        found: list[str] = []
        for parent, folders, names in os.walk(self.path):
            folders[:] = sorted(name for name in folders if name not in (".git", "node_modules", ".venv"))
            prefix = Path(parent).relative_to(self.path)
            found += [(prefix / name).as_posix() for name in names]
            if len(found) > MAX_PLAIN_FILES:
                break
        return frozenset(found)

    def changed_since(self, time: float) -> frozenset[str]:
        """The files that any commit has added, changed or deleted since then."""
        options = ("-z", "--format=", "--name-only", "--no-renames", f"--max-age={max(int(time), 0)}")
        return frozenset(self.git("log", *options, *CODE_REFS).split("\0"))

    def commits(self, hashes: Iterable[str]) -> dict[str, str]:
        """The full id of each commit that is here, by the hash or prefix that names it."""
        wanted = sorted(filter(_HASH.fullmatch, set(hashes)))
        if not wanted or not self.listed_refs:
            return {}
        # Unlike `cat-file`, this passes over a missing object in a partial clone.
        options = ("--ignore-missing", "--missing=allow-any", "--no-walk", "--stdin")
        ids = self.git("rev-list", *options, stdin="\n".join(wanted) + "\n").split()
        sizes = {len(name) for name in wanted}
        found = {id[:size]: id for id in ids for size in sizes}
        return {name: found[name] for name in wanted if name in found}
