"""The one place that runs git. It only reads: it never fetches, locks or starts a configured program.

Callers stay clear of `status`, `diff` against the work tree and `hash-object` without `--no-filters`,
which run the repository's clean filters.
"""

import os
import re
import subprocess
from functools import lru_cache
from pathlib import Path

_SAFE_CONFIG = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "log.showSignature=false",
    "log.follow=false",
    "log.showRoot=true",
    "diff.relative=false",
    "color.ui=false",
    "i18n.logOutputEncoding=UTF-8",
    "gc.auto=0",
    "maintenance.auto=false",
)
_SAFE_VARIABLES = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # stops a partial clone's fetch in a git too old for the line above
    "GIT_FLUSH": "0",  # a flush after each commit makes thousands of tiny reads
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Git's other variables are dropped. A git hook, an alias or an editor sets some that point git at another repository,
# change what a path or a revision means, or print traces. These only say how git is installed and configured.
_KEPT_VARIABLES = (
    "GIT_EXEC_PATH",
    "GIT_CONFIG_",
    "GIT_DISCOVERY_ACROSS_FILESYSTEM",
    "GIT_TEST_ASSUME_DIFFERENT_OWNER",
)
BOT_AUTHOR = re.compile(r"\[bot\]|\bbot\b|dependabot|renovate|github-actions", re.IGNORECASE)
"""Matches the name of a commit's author if it is a bot."""


class GitError(Exception):
    """Git is missing, or refused. The message is one line."""


def start(folder: Path, *args: str, stderr: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
    """Start a git command with pipes for its input and output, for callers that stream."""
    command = [
        _program(os.path.abspath(folder), os.environ.get("PATH", os.defpath)),
        "--no-pager",
        "-C",
        str(folder),
    ]
    for setting in _SAFE_CONFIG:
        command += ["-c", setting]
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    try:
        return subprocess.Popen(
            [*command, *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=environment | _SAFE_VARIABLES,
        )
    except OSError as error:
        raise GitError(f"{command[0]} cannot be started: {error.strerror}") from None


@lru_cache(maxsize=100)
def _program(folder: str, search_path: str) -> str:
    """The full path of the first git on PATH that is not inside the repository.

    A bare name would not do: Windows tries the current folder first, and so does a relative entry in PATH.
    """
    inner, home = Path(os.path.realpath(folder)), Path(os.path.realpath(os.path.expanduser("~")))
    # A home folder may be a repository, and still holds the user's own programs.
    untrusted = [
        each
        for each in (inner, *inner.parents)
        if os.path.exists(each / ".git") and not home.is_relative_to(each)
    ]
    for entry in filter(os.path.isabs, search_path.split(os.pathsep)):
        program = os.path.join(entry, "git.exe" if os.name == "nt" else "git")
        if os.path.isfile(program) and os.access(program, os.X_OK):
            places = (Path(os.path.realpath(entry)), Path(os.path.realpath(program)))
            if not any(place.is_relative_to(each) for place in places for each in untrusted):
                return program
    raise GitError("git is not installed, or is not on PATH")


def run(folder: Path, *args: str, stdin: bytes = b"") -> bytes:
    """The output of a git command. Raises `GitError` if it fails."""
    with start(folder, *args, stderr=subprocess.PIPE) as process:
        output, complaint = process.communicate(stdin)
    if process.returncode:
        lines = complaint.decode(errors="replace").splitlines() or [f"exit status {process.returncode}"]
        cause = next((line for line in lines if line.startswith("fatal: ")), lines[0])
        if "dubious ownership" in cause:
            cause += ". If you trust it, add it to safe.directory in your git config"
        raise GitError(f"git {args[0]} in {folder}: {cause.removeprefix('fatal: ')}")
    return output


def is_repository(folder: Path) -> bool:
    """Raises `GitError` if git is missing or refuses the repository, so that it does not look merely empty."""
    if not any(
        os.path.exists(each / name) for each in (folder, *folder.parents) for name in (".git", "HEAD")
    ):
        return False
    try:
        run(folder, "rev-parse", "--git-dir")
    except GitError as error:
        if "not a git repository" in str(error):
            return False
        raise
    return True


def find_commit(folder: Path, revision: str) -> str | None:
    """The full id of the commit that `revision` names, if there is one."""
    try:
        found = run(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    except (GitError, ValueError):
        return None
    return found.decode().strip()
