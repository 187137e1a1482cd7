"""Choosing which of a question's ranked chunks are worth citing. The others can still be in the index."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from evidence.index.chunk_index import ChunkIndex, Scores
from evidence.index.filler import Content

# Chosen on the tuning data of benchmarks/evidence_questions.py and benchmarks/evidence_sessions.py.
_MIN_DECLARATION_MASS = 0.5
_MIN_OTHER_MASS = 0.1
"""For documents, tests and data. Both are shares of the best chunk's mass."""

_ASKS_FOR_TESTS = re.compile(r"(?i)\b(?:tests?|tested|testing|specs?|fixtures?|examples?|test_\w+)\b")
_ASKS_FOR_DOCS = re.compile(r"(?i)\b(?:docs?|document\w*|readme|changelog|guides?|manual|mdx?|rst)\b")
_ASKS_FOR_IMPORTS = re.compile(r"(?i)\b(?:import|(?:re-?)?export)(?:s|ed)?\b|__all__")


def unasked_for(question: str, is_test: NDArray[np.bool_], is_doc: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Marks the chunks of tests and documents, unless the question asks for their kind."""
    return (is_test & (not _ASKS_FOR_TESTS.search(question))) | (
        is_doc & (not _ASKS_FOR_DOCS.search(question))
    )


def worth_citing(
    corpus: ChunkIndex,
    question: str,
    order: Sequence[int],
    mass: Scores,
    is_other: NDArray[np.bool_],
    wanted: Collection[int],
) -> list[int]:
    """Those of `order` that are `wanted`, that are source which does something, or that score near the best.

    `is_other` marks documents, tests and data.
    """
    content = corpus.rows["content"][order]
    least = np.where(is_other[order], _MIN_OTHER_MASS, 0.0)
    least[content != Content.CODE] = _MIN_DECLARATION_MASS
    if not _ASKS_FOR_IMPORTS.search(question) and (content != Content.IMPORTS).any():
        least[content == Content.IMPORTS] = np.inf
    best = mass[order][np.isfinite(least)].max(initial=0)
    is_likely = mass[order] / (best or 1) >= least
    return [number for number, likely in zip(order, is_likely, strict=True) if likely or number in wanted]


def best_of_file(corpus: ChunkIndex, path: str, mass: Scores) -> int:
    """The file's likeliest chunk. It is one of imports only if the file has nothing else."""
    chunks = corpus.file_chunks(int(corpus.file_starts[corpus.file_numbers[path]]))
    content = corpus.rows["content"]
    return min(chunks, key=lambda n: (content[n] == Content.IMPORTS, -mass[n], content[n]))
