"""Running a user's own command, with a limit on its time and on its output."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any

from replay_corpus.base.deadline import Deadline

MAX_OUTPUT_BYTES = 1_000_000
_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_POLL_SECONDS = 0.02
_MAX_VARIABLE_CHARS = 20_000
_LAST_ERROR_BYTES = 2000
_WORK_TREE_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "OLDPWD",
)


class CommandError(Exception):
    """The command failed or ran out of time. The message is one line."""


def run_command(
    command: str,
    folder: Path,
    stdin: str,
    variables: Mapping[str, str],
    seconds: float,
    statuses: tuple[int, ...] = (0,),
) -> tuple[str, bool]:
    """Run a shell line. Returns its output, and whether that was cut short. No process that it starts outlives it.

    It reads and writes files, since a pipe would block if the command ignored its input.
    """
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        with _started(command, folder, _environment(folder, variables), given, output, errors) as process:
            status = _wait(process, Deadline(seconds), output, errors)
        is_cut = _size(output) > MAX_OUTPUT_BYTES
        if not is_cut and status not in statuses:
            raise CommandError(_cause(status, seconds, errors))
        output.seek(0)
        return output.read(MAX_OUTPUT_BYTES).decode("utf-8-sig", errors="replace"), is_cut


@contextlib.contextmanager
def _started(
    command: str, folder: Path, environment: Mapping[str, str], *files: IO[bytes]
) -> Iterator["subprocess.Popen[Any]"]:
    """Start the command with these files as its three streams. On leaving, end it and all that it started."""
    stdin, stdout, stderr = files
    start = partial(subprocess.Popen, cwd=folder, env=environment, stdin=stdin, stdout=stdout, stderr=stderr)
    if sys.platform == "win32":
        with start(command, shell=True) as process:
            try:
                yield process
            finally:
                subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        reading, writing = os.pipe()
        with open(reading, "rb"), open(writing, "wb") as pipe:
            supervisor = [sys.executable, "-I", "-S", _SUPERVISOR, str(reading), command]
            with start(supervisor, pass_fds=[reading], start_new_session=True) as process, pipe:
                yield process


def _environment(folder: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """The user's variables, without those that would point git or a script at their real work tree."""
    inherited = {name: value for name, value in os.environ.items() if name not in _WORK_TREE_VARIABLES}
    given = {
        name: value.replace("\0", "").encode(errors="replace").decode()[:_MAX_VARIABLE_CHARS]
        for name, value in variables.items()
    }
    return inherited | given | {"PWD": str(folder), "CLAUDE_PROJECT_DIR": str(folder)}


def _wait(process: "subprocess.Popen[bytes]", deadline: Deadline, *files: IO[bytes]) -> int | None:
    """The exit status, or None once a limit is reached."""
    while not deadline.passed() and max(map(_size, files)) <= MAX_OUTPUT_BYTES:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.wait(_POLL_SECONDS)
    return None


def _cause(status: int | None, seconds: float, errors: IO[bytes]) -> str:
    if _size(errors) > MAX_OUTPUT_BYTES:
        return f"it wrote over {MAX_OUTPUT_BYTES:,} bytes to stderr"
    if status is None:
        return f"it ran for over {seconds:g} s (--command-timeout allows more)"
    errors.seek(max(0, _size(errors) - _LAST_ERROR_BYTES))
    complaint = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
    return f"it exited with {status}" + (f": {complaint}" if complaint else "")


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
