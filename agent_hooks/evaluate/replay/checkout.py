"""A temporary checkout of past commits, for hooks and commands that read files from disk."""

import os
import shutil
import tempfile
from pathlib import Path

from agent_hooks.base.repo import Repo
from replay_corpus.base import git


class Checkout:
    """A repository of its own that borrows the user's objects. It has no branch, so its history ends at the commit.

    Nothing is written to the user's repository, and no filter or git hook is run.
    """

    def __init__(self, source: Repo, scratch: Path) -> None:
        self._source = source
        # Named as the project is, since tools print that name.
        self.root = Path(tempfile.mkdtemp(dir=scratch)).resolve() / (source.root.name or "repository")
        self.repo = Repo(self.root, self.root / ".git", folder=source.folder)

    def reset_to(self, commit: str) -> None:
        """Hold exactly that commit, whatever was done here before. Only the files that differ are written."""
        if self.root.is_dir():
            try:
                return self._switch(commit)
            except git.GitError:  # the last command may have damaged it
                shutil.rmtree(self.root)
        self._create(commit)
        return self._switch(commit)

    def _create(self, commit: str) -> None:
        assert self._source.git_dir
        self.root.mkdir(parents=True)
        sha256 = ["--object-format=sha256"] if len(commit) == 64 else []
        git.run(self.root, "init", "--quiet", "--template=", *sha256)
        own = self.root / ".git"
        (own / "objects/info/alternates").write_bytes(os.fsencode(self._source.git_dir / "objects") + b"\n")
        (own / "info").mkdir(exist_ok=True)
        (own / "info/attributes").write_text("* -filter\n")  # Git LFS would download
        if (self._source.git_dir / "shallow").is_file():
            shutil.copy(self._source.git_dir / "shallow", own)

    def _switch(self, commit: str) -> None:
        # Spelled out, or git would look for a repository in the folders above once this one is gone.
        here = (f"--git-dir={self.root / '.git'}", f"--work-tree={self.root}")
        no_reflog = ("-c", "core.logAllRefUpdates=false")
        git.run(self.root, *here, *no_reflog, "checkout", "--quiet", "--force", "--detach", commit)
        git.run(self.root, *here, "clean", "-ffdxq")
