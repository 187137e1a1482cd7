"""Scoring sessions, in this process or spread over the cores."""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial

from agent_hooks._base.errors import InputError
from agent_hooks._gate.gate import Gate
from agent_hooks._plugins import load_scored
from agent_hooks._replay.outcomes import Outcome, collect
from agent_hooks._runtime import Runtime
from replay_corpus import Session

_MAX_WORKERS = 8
# Sessions waiting for a worker are held in memory.
_IN_FLIGHT = 32


@contextmanager
def worker_pool(jobs: int | None) -> Iterator[Executor | None]:
    """A pool whose processes start when first needed, or None if there is one core to use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = jobs or min(cores, _MAX_WORKERS)
    if workers == 1:
        yield None
        return
    # A spawned worker would otherwise import from the working directory, which is the user's project.
    os.environ["PYTHONSAFEPATH"] = "1"
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=_start_worker)
    try:
        yield pool
    except BrokenProcessPool:
        raise InputError("a worker process was killed, perhaps for lack of memory: try --jobs 1") from None
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def score_here(runtime: Runtime, name: str, session: Session) -> Outcome:
    score_session = load_scored(runtime._gate.catalog[name]).trial.score_session
    assert score_session is not None
    outcome = collect(partial(score_session, runtime, session), session=session.id, prompt=session.prompt)
    outcome.warnings = sorted(runtime._warned)
    return outcome


def score_in_pool(pool: Executor, gate: Gate, name: str, sessions: Iterable[Session]) -> Iterator[Outcome]:
    """The sessions' outcomes, in order."""
    waiting: deque[Future[Outcome]] = deque()
    for session in sessions:
        waiting.append(pool.submit(_score_in_worker, gate, name, session))
        if len(waiting) >= _IN_FLIGHT:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _score_in_worker(gate: Gate, name: str, session: Session) -> Outcome:
    return score_here(Runtime(gate), name, session)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    logging.getLogger("agent_hooks").addHandler(logging.NullHandler())  # warnings go back in the outcome
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
