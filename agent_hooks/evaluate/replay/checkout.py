"""A temporary checkout of past commits, for hooks and commands that read files from disk."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from agent_hooks.base.repo import Repo
from replay_corpus.base import git

_PREFIX = "replay-eval-"
# The pause lets the commands of a killed replay end, so that none writes to the folder afterwards.
_REMOVE_IF_KILLED = 'read _ || { sleep 0.2; chmod -R u+rwX "$0"; rm -rf "$0"; }'


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder for one replay's checkouts, which is removed however the replay ends.

    If the replay is killed, a shell that waits on a pipe removes it. After a power cut, the next replay does.
    """
    _remove_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    with _removed_if_killed(folder):
        try:
            with FileLock(folder / "lock"):
                (folder / "checkouts").mkdir()  # only now may another replay try the lock
                yield folder / "checkouts"
        finally:
            _remove(folder)


@contextmanager
def _removed_if_killed(folder: Path) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", _REMOVE_IF_KILLED, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as shell:
        try:
            yield
        finally:
            shell.communicate(b"" if folder.exists() else b"\n")


def _remove_abandoned() -> None:
    for checkouts in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/checkouts"):
        folder = checkouts.parent
        with suppress(OSError):  # such as the lock's timeout, while that replay is running
            is_ours = sys.platform == "win32" or folder.lstat().st_uid == os.getuid()
            if is_ours and not folder.is_symlink():
                with FileLock(folder / "lock", timeout=0):
                    pass
                _remove(folder)


def _remove(folder: Path) -> None:
    """A command may have left read-only folders in it, as Go's module cache is."""
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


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
        """Check out the commit, and discard whatever a command left here. Only the files that differ are written."""
        if self.root.is_dir():
            try:
                return self._switch(commit)
            except git.GitError:  # the last command may have damaged it
                _remove(self.root)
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
