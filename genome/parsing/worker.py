"""Parsing in a child process, so that a grammar that hangs or crashes costs one file's outline and no more."""

import atexit
import contextlib
import faulthandler
import gc
import os
import struct
import subprocess
import sys
from collections import defaultdict
from collections.abc import Generator, Iterable
from typing import IO

from agent_hooks.base.process import start_python
from genome.files.notebook import is_notebook
from genome.files.text import FileText
from genome.parsing.languages import language_of
from replay_corpus.base.deadline import Deadline

MAX_PARSE_SECONDS = 10.0
"""The largest file that is read takes about one second."""
_LENGTH = struct.Struct("<I")

# By process id, since a forked child must leave its parent's workers alone. Compiling the queries is worth keeping.
_idle: dict[int, list["subprocess.Popen[bytes]"]] = defaultdict(list)


def parse_all(
    files: Iterable[FileText], deadline: Deadline
) -> Generator[tuple[str, bytes | None], None, None]:
    """Each path with its encoded outline, or with None if the file crashed the parser. Stops at the deadline."""
    waiting = iter(files)
    file = next(waiting, None)
    suspect = None
    while file and not deadline.passed():
        worker = _idle_or_new_worker()
        with deadline.killing(worker):
            try:
                while file and (answer := _ask(worker, file.path, _as_utf_8(file))) is not None:
                    yield file.path, answer
                    file = next(waiting, None)
            except BaseException:
                _stop(worker)
                raise
        if file is None:
            _idle[os.getpid()].append(worker)
            return
        _stop(worker)
        # The empty outline is cached, so the file gets a second try: one crash may have had another cause.
        if file is suspect and not deadline.passed():
            _check_that_workers_start(deadline)
            yield file.path, None
            file = next(waiting, None)
        else:
            suspect = file


def main() -> None:
    """The worker: answer each file until the input closes."""
    from msgspec import msgpack

    from genome.parsing.parse import load_grammar, outline

    gc.disable()  # an outline has no cycles, and its many nodes would set off a collection again and again
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    while (name := _receive(requests)) is not None and (data := _receive(requests)) is not None:
        # This timer needs no interpreter lock, and ends the process even if its parent has gone.
        faulthandler.dump_traceback_later(float(sys.argv[1]), exit=True)
        try:
            if language := language_of(name.decode()):
                load_grammar(language)
        except Exception as error:
            answer = f"!{type(error).__name__}: {error}".encode()
        else:
            answer = msgpack.encode(outline(name.decode(), data))
        faulthandler.cancel_dump_traceback_later()
        _send(answers, answer)


def _as_utf_8(file: FileText) -> bytes:
    return file.data if is_notebook(file.path) else file.text


def _check_that_workers_start(deadline: Deadline) -> None:
    worker = _idle_or_new_worker()
    with deadline.killing(worker):
        answer = _ask(worker, "", b"")
    _idle[os.getpid()].append(worker)
    if answer is None and not deadline.passed():
        raise OSError(f"the parser does not start under {sys.executable}: reinstall agent-hook-suite")


def _ask(worker: "subprocess.Popen[bytes]", path: str, data: bytes) -> bytes | None:
    assert worker.stdin and worker.stdout
    try:
        _send(worker.stdin, path.encode(errors="replace"), data)
    except OSError:
        return None
    answer = _receive(worker.stdout)
    if answer and answer.startswith(b"!"):  # such as a grammar that is not installed: not the file's fault
        raise OSError(f"cannot parse {path}: {answer[1:].decode()}")
    return answer


def _idle_or_new_worker() -> "subprocess.Popen[bytes]":
    with contextlib.suppress(IndexError):
        while (worker := _idle[os.getpid()].pop()).poll() is not None:
            _stop(worker)
        return worker
    return start_python(__name__, str(MAX_PARSE_SECONDS), stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError), worker:
        worker.kill()
    worker.wait()


@atexit.register
def stop_idle_workers() -> None:
    for worker in _idle.pop(os.getpid(), ()):
        _stop(worker)


def _send(pipe: IO[bytes], *messages: bytes) -> None:
    pipe.write(b"".join(_LENGTH.pack(len(message)) + message for message in messages))
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes | None:
    header = pipe.read(_LENGTH.size)
    if len(header) < _LENGTH.size:
        return None
    (length,) = _LENGTH.unpack(header)
    message = pipe.read(length)
    return message if len(message) == length else None
