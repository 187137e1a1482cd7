"""Filling Lecter's caches while a server waits for a question.

A child process does the work, so the server holds neither numpy nor the model until it is asked something.
"""

import contextlib
import hashlib
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from filelock import FileLock

from agent_hooks.base.process import start_python
from agent_hooks.plugin import Download, Runtime
from evidence.index import embedding_model
from evidence.index.stores import WAS_ASKED, chunk_store, vector_store
from genome.index.index import open_index
from replay_corpus.base.folders import private_dir

CHUNKS_UNASKED = 2000
"""Embedded before anyone has asked. They are most of what questions need."""
CHUNKS_ONCE_ASKED = 10_000
"""Embedded in a repository where a question has had to wait for the model."""
_POLL_SECONDS = 1


def warm(runtime: Runtime) -> None:
    """Servers take turns. The later ones find the work done, or carry on from where a dead one stopped."""
    # A server may be started in a home folder, which is no project to index unasked.
    if not runtime.repo.git_dir:
        return
    folder = runtime.cache_dir / "evidence"
    with contextlib.ExitStack() as stack:
        try:
            lock = FileLock(private_dir(folder) / f"{runtime.repo.key}-warm.lock", mode=0o600)
            stack.enter_context(lock.acquire(poll_interval=_POLL_SECONDS))
        except OSError:  # with no cache to keep it in, the work would be lost
            return
        _fill_caches(runtime)


def downloads(runtime: Runtime) -> Iterator[Download]:
    folder = embedding_model.model_folder(runtime.cache_dir)
    if embedding_model.has_runtime() and not embedding_model.is_intact(folder):
        description = "Lecter's embedding model (23 MB, from huggingface.co)"
        yield Download(description=description, fetch=partial(embedding_model.pull, folder))


def _fill_caches(runtime: Runtime) -> None:
    stores, chunks = [chunk_store(runtime)], 0
    if embedding_model.has_runtime() and embedding_model.is_pulled(
        embedding_model.model_folder(runtime.cache_dir)
    ):
        stores.append(vector_store(runtime))
        chunks = CHUNKS_ONCE_ASKED if stores[-1].get(WAS_ASKED) else CHUNKS_UNASKED
    snapshot = open_index(runtime.repo, runtime.cache_dir).snapshot()
    work = (snapshot.digest, sorted(runtime.settings("genome").items()), chunks)
    key = f"warm:{hashlib.sha256(ascii(work).encode()).hexdigest()}"
    if any(store.get(key) is None for store in stores) and _run_child(runtime, chunks):
        for store in stores:
            store.put_many({key: b"done"})


def _run_child(runtime: Runtime, chunks: int) -> bool:
    """Whether it finished. It ends when its input closes, as that does when this process ends in any way."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.IDLE_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW
    arguments = (str(runtime.repo.root / runtime.repo.folder), str(chunks))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with start_python("evidence.warm_process", *arguments, creationflags=flags, **pipes) as child:
        return child.wait() == 0
