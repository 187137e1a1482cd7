"""Lecter's cache files. An idle server opens them, so this module must not import numpy."""

from functools import cache
from pathlib import Path

from agent_hooks.plugin import Runtime
from evidence.index.embedding_model import REVISION
from genome.index.index import index_version
from replay_corpus.base.store import Store, code_version

WAS_ASKED = "asked"
"""A key that is in the vector store once a question with a time limit has had to embed chunks."""


def chunk_store(runtime: Runtime) -> Store:
    """Each file's chunks and terms, by its blob and path."""
    return _store(runtime, search_version())


def vector_store(runtime: Runtime) -> Store:
    """Vectors by the text that was embedded, so they outlive an upgrade that keeps the model."""
    return _store(runtime, f"vectors-{REVISION[:8]}")


@cache
def search_version() -> str:
    """Changes with the code that makes chunks, terms and the text to embed."""
    names = (
        "chunks",
        "file_index",
        "filler",
        "indexing",
        "scope",
        "secret_files",
        "style_sheets",
        "terms",
        "vectors",
    )
    return code_version(*(Path(__file__).with_name(f"{name}.py") for name in names), extra=index_version())


def _store(runtime: Runtime, name: str) -> Store:
    return Store(runtime.cache_dir / "evidence" / f"{runtime.repo.key}-{name}.sqlite")
