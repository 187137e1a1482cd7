"""The repository as it was when a session started."""

import os
from functools import cached_property
from pathlib import Path

from agent_hooks.base.repo import Repo
from agent_hooks.evaluate.replay.checkout import Checkout
from agent_hooks.evaluate.replay.mentions import FileNames
from replay_corpus import Session
from replay_corpus.base import git


class SessionStart:
    """The base commit of the session being scored. Its list of files is kept while the next sessions share it."""

    def __init__(self, repo: Repo, scratch: Path) -> None:
        self._repo = repo
        self._scratch = scratch
        self.commit = ""
        self._session: Session | None = None
        self._names: FileNames | None = None
        self._listed = False
        self._is_checked_out = False

    def move_to(self, session: Session) -> None:
        """Called before each hook is scored on a session, so that no hook sees files that another one wrote."""
        commit = session.base_commit or ""
        self._listed &= commit == self.commit and bool(commit)
        self.commit, self._session, self._is_checked_out = commit, session, False

    @property
    def is_known(self) -> bool:
        """Whether the clone has the commit. A folder that is not a git repository is used as it is today."""
        return self._file_names() is not None

    @property
    def names(self) -> FileNames:
        return self._file_names() or FileNames(())

    @property
    def checkout_root(self) -> Path:
        return self._checkout.root

    def on_disk(self) -> Repo:
        """The commit, checked out in a temporary folder."""
        if self._repo.git_dir is None:
            return self._repo
        if not self._is_checked_out:
            self._checkout.reset_to(self.commit)
            self._is_checked_out = True
        return self._checkout.repo

    @cached_property
    def _checkout(self) -> Checkout:
        return Checkout(self._repo, self._scratch)

    def _file_names(self) -> FileNames | None:
        if not self._listed:
            self._names, self._listed = self._list_files(), True
        return self._names

    def _list_files(self) -> FileNames | None:
        if self._repo.git_dir is None:
            opened = [*self._session.read, *self._session.edited] if self._session else []
            return FileNames(opened, str(self._repo.root))
        if not self.commit:
            return None
        try:
            tree = git.run(self._repo.root, "ls-tree", "-rz", "--name-only", "--end-of-options", self.commit)
        except git.GitError:
            return None
        return FileNames(os.fsdecode(tree).split("\0")[:-1], str(self.checkout_root))
