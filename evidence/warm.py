"""Filling Lecter's caches while a server waits for a question.

A child process does the work, so the server holds neither numpy nor the model until it is asked something.
"""

import contextlib
import hashlib
from collections.abc import Iterator
from functools import partial

from agent_hooks.plugin import Download, Runtime
from evidence.index import embedding_model
from evidence.index.stores import WAS_ASKED, chunk_store, vector_store
from genome.background import run_attached, wait_for_turn
from genome.index.index import open_index

CHUNKS_UNASKED = 2000
"""Embedded before anyone has asked. They are most of what questions need."""
CHUNKS_ONCE_ASKED = 10_000
"""Embedded in a repository where a question has had to wait for the model."""
_JOB = "evidence.loading:fill_caches"


def warm(runtime: Runtime) -> None:
    """One server at a time does the work. The next finds it done, or continues it if the first one ended."""
    # A server may be started in a home folder, which must not be indexed unasked.
    if not runtime.repo.git_dir:
        return
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(wait_for_turn(_JOB, runtime))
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
    if any(store.get(key) is None for store in stores) and run_attached(_JOB, runtime, str(chunks)):
        for store in stores:
            store.put_many({key: b"done"})
