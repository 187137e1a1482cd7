"""Running a user's own command, with a limit on its time and on its output."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from replay_corpus.base.deadline import Deadline

MAX_OUTPUT_BYTES = 1_000_000
_POLL_SECONDS = 0.02
_MAX_VARIABLE_CHARS = 20_000
_COMPLAINT_BYTES = 2000
_LEADING_BACK = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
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
    """The output of a shell line, and whether it was cut. Whatever the line started is ended with it.

    Files stand in for pipes, so a command that ignores its input or leaves a child behind blocks nothing.
    """
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env=_environment(folder, variables),
            stdin=given,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            status = _wait(process, Deadline(seconds), output, errors)
        finally:
            _end(process)
        is_cut = _size(output) > MAX_OUTPUT_BYTES
        if not is_cut and status not in statuses:
            raise CommandError(_cause(status, seconds, errors))
        output.seek(0)
        return output.read(MAX_OUTPUT_BYTES).decode("utf-8-sig", errors="replace"), is_cut


def _environment(folder: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """The user's variables, less those that would lead git or a hook script back to their work tree."""
    inherited = {name: value for name, value in os.environ.items() if name not in _LEADING_BACK}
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


def _end(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
    process.wait()


def _cause(status: int | None, seconds: float, errors: IO[bytes]) -> str:
    if _size(errors) > MAX_OUTPUT_BYTES:
        return f"it wrote over {MAX_OUTPUT_BYTES:,} bytes to stderr"
    if status is None:
        return f"it ran for over {seconds:g} s (--command-timeout allows more)"
    errors.seek(max(0, _size(errors) - _COMPLAINT_BYTES))
    complaint = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
    return f"it exited with {status}" + (f": {complaint}" if complaint else "")


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
