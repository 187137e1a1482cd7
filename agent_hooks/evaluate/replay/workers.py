"""Spreading sessions over the cores."""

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
from itertools import groupby, islice

from agent_hooks.base.errors import InputError
from agent_hooks.base.process import collect_garbage_rarely
from agent_hooks.evaluate.replay.scorer import Scorer, SessionResult, Subjects
from replay_corpus import Session

_MAX_WORKERS = 8
# Sessions waiting for a worker are held in memory.
_BATCHES_IN_FLIGHT, _BATCH_SESSIONS = 16, 4

Task = tuple[Session, list[str]]
"""A session, and the names to score on it."""

_scorer: Scorer | None = None


@contextmanager
def worker_pool(jobs: int | None) -> Iterator[Executor | None]:
    """A pool whose processes start when first needed, or None if there is one core to use."""
    collect_garbage_rarely()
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


def score_in_pool(pool: Executor, subjects: Subjects, tasks: Iterable[Task]) -> Iterator[SessionResult]:
    """The result of each task, in order."""
    waiting: deque[Future[list[SessionResult]]] = deque()
    for number, batch in enumerate(_batches(tasks)):
        waiting.append(pool.submit(_score_in_worker, subjects, batch))
        # Wait for the first batch: it indexes the repository, which every worker would otherwise repeat.
        if not number or len(waiting) >= _BATCHES_IN_FLIGHT:
            yield from waiting.popleft().result()
    while waiting:
        yield from waiting.popleft().result()


def _batches(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    """Consecutive sessions with the same base commit go to one worker, which then loads that commit once."""
    for _, run in groupby(tasks, lambda task: task[0].base_commit):
        while batch := list(islice(run, _BATCH_SESSIONS)):
            yield batch


def _score_in_worker(subjects: Subjects, batch: list[Task]) -> list[SessionResult]:
    global _scorer
    if _scorer is None or _scorer.subjects.gate.repo != subjects.gate.repo:
        _scorer = Scorer(subjects)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwinding ends a user's command too
    try:
        return [_scorer.score(*task) for task in batch]
    except KeyboardInterrupt:  # the pool would report it and carry on
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _start_worker() -> None:
    collect_garbage_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    logging.getLogger("agent_hooks").addHandler(logging.NullHandler())  # warnings go back in the outcome
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
