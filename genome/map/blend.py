"""Blending the signals into one score for each file. A score is a sum of terms, each times its weight."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from genome.files.objects import MAX_FILE_BYTES, File
from genome.files.roles import Role, is_prose
from genome.map import signals
from genome.map.signals import Signal, folder_of

_CHURN_FLOOR, _SIZE_FLOOR = 0.01, 300
_NOTEBOOK_BYTES = 20_000
CORE_FILES = 20
_CORE_PLACES = range(20, 20 + 4 * CORE_FILES, 4)

Terms = dict[str, Signal]
"""By the name of the weight that each is multiplied by."""


class Weights(NamedTuple):
    """benchmarks/map_weights.py fits all but the last two afresh to compare, and scores the map without each."""

    churn: float = 0.65
    folder_churn: float = 0.4
    size: float = 0.2
    path: float = 2.0
    content: float = 2.0
    messages: float = 1.5
    # Prose matches many words of any prompt. Like tests and fixtures, it is edited less than its churn suggests.
    prose: float = -0.9
    fixture: float = -0.9
    test: float = -0.4
    # A file that the user names belongs at the top, and a copied one at the bottom, whatever its history.
    named: float = 6.0
    copied: float = -12.0


WEIGHTS = Weights()


class Signals(NamedTuple):
    """How well each file matches the prompt, from 0 to 1."""

    messages: Signal
    path: Signal
    content: Signal
    named: Signal


def add_terms(scores: Mapping[str, float], terms: Terms) -> dict[str, float]:
    """The scores, plus each term times its weight. A path that has no score gets none."""
    total = dict(scores)
    for name, term in terms.items():
        weight = getattr(WEIGHTS, name)
        for path, value in term.items():
            if path in total:
                total[path] += weight * value
    return total


def file_terms(files: Mapping[str, File], roles: Mapping[str, Role], churn: Signal) -> Terms:
    """The terms that do not depend on the prompt."""
    log = math.log
    folders = {path: folder_of(path) for path in files}
    folder_churn = _logarithms(signals.folder_churn(folders.values(), churn))
    return {
        "churn": _logarithms(churn),
        "folder_churn": {
            path: folder_churn[folder] for path, folder in folders.items() if folder in folder_churn
        },
        "size": {path: log(_SIZE_FLOOR + _written_bytes(path, size)) for path, (_, size) in files.items()},
        "prose": dict.fromkeys(filter(is_prose, files), 1),
        "fixture": {path: 1 for path, role in roles.items() if role in ("fixture", "maybe-vendored")},
        "test": {path: 1 for path, role in roles.items() if role == "test"},
    }


def prompt_terms(matches: Signals, copied: Collection[str]) -> Terms:
    return {
        "path": matches.path,
        "content": matches.content,
        "messages": {path: math.sqrt(value) for path, value in matches.messages.items()},
        "named": matches.named,
        "copied": {path: 1 - matches.named.get(path, 0) for path in copied},
    }


def _logarithms(churn: Signal) -> Signal:
    """0 stays 0."""
    return {path: math.log1p(value / _CHURN_FLOOR) for path, value in churn.items()}


def _written_bytes(path: str, size: int) -> int:
    """How much of the file a person wrote. A huge file is data, and a notebook is mostly plots."""
    if path.endswith(".ipynb"):
        return min(size, _NOTEBOOK_BYTES)
    return size if size <= MAX_FILE_BYTES else 0


def by_churn(prior: Mapping[str, float], churn: Signal) -> dict[str, float]:
    """The scores for a prompt that matches nothing. The weights were fitted with prompts, and churn alone does better.

    Files that no commit touched follow in the order of their prior scores.
    """
    best, touched = max(prior.values(), default=0), _logarithms(churn)
    return {path: touched.get(path, score - best) for path, score in prior.items()}


def best_first(scores: Mapping[str, float]) -> list[str]:
    """Ties keep the mapping's order."""
    return sorted(scores, key=scores.__getitem__, reverse=True)


def with_core(order: Sequence[str], core: Sequence[str], places: range = _CORE_PLACES) -> list[str]:
    """Lift each central file to the place reserved for it, counted from 0, unless it is already higher.

    Centrality predicts no edit that churn misses, so it adds nothing to a score. It only helps a reader.
    """
    head = list(order[: places.stop])
    tail = [path for path in order[len(head) :] if path not in core]
    for place, path in zip(places, core, strict=False):
        if path not in head[:place]:
            if path in head:
                head.remove(path)
            head.insert(place, path)
    return head + tail
