"""An error as a vector."""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from triage.rule.parsing import ParsedError
from triage.rule.patterns import vocabulary

Floats = NDArray[np.float64]

SIZE = 2**14
GROUPS = ("words", "letters", "terms", "status")
"""Chosen by `benchmarks/triage_classifier.py`."""
_WEIGHTS = {"words": 1.0, "letters": 1.0, "terms": 0.5, "status": 0.3}
_LENGTH = 1.5
_READ_CHARS = 1000
_WORD = re.compile(r"[a-zа-я']+|\d+|[^\W\d]")  # noqa: RUF001 (scripts without spaces go letter by letter)


def vector(parsed: ParsedError, groups: Sequence[str] = GROUPS) -> Floats:
    """Each group has a fixed length, so that a long message weighs no more than a short one."""
    text = parsed.words
    if len(text) > _READ_CHARS:
        text = f"{text[: _READ_CHARS // 2]} {text[-_READ_CHARS // 2 :]}"
    words = [f"#{min(len(word), 5)}" if word.isdigit() else word for word in _WORD.findall(text)]
    names = {
        "words": {*words, *map(" ".join, pairwise(words))},
        "letters": set(_letter_runs(words)),
        "terms": {name for name, expression in vocabulary().items() if re.search(expression, text)},
        "status": {str(parsed.status), f"{(parsed.status or 0) // 100}xx"},
    }
    features = np.zeros(SIZE)
    for group in groups:
        slots = sorted({zlib.crc32(f"{group}:{name}".encode()) % SIZE for name in names[group]})
        features[slots] += _WEIGHTS[group] / max(1, len(slots)) ** 0.5
    return features


def weighted(vectors: Floats, idf: Floats) -> Floats:
    """Scale by inverse document frequency, so that rare features count for more, and then to a fixed length."""
    scaled = vectors * idf
    unit: Floats = scaled / np.linalg.norm(scaled, axis=-1, keepdims=True).clip(1e-9)
    return _LENGTH * unit


def _letter_runs(words: Sequence[str]) -> Iterator[str]:
    for word in words:
        padded = f" {word} "
        for length in (3, 4, 5):
            yield from (padded[start : start + length] for start in range(len(padded) - length + 1))
