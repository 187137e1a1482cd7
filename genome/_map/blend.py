"""Blending the signals into one order."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from genome._files.objects import MAX_FILE_BYTES, File
from genome._files.roles import Role, is_prose
from genome._map.signals import Signal, folder_churn

# From benchmarks/map_weights.py. See "Weights" in docs/map.md.
_CHURN, _FOLDER_CHURN, _SIZE = 0.65, 0.4, 0.2
_PATH, _CONTENT, _MESSAGES = 2.0, 2.0, 1.5
_BY_KIND: Mapping[str, float] = {"prose": -0.9, "fixture": -0.9, "test": -0.4}
CHURN_FLOOR, SIZE_FLOOR = 0.01, 300
# Not fitted. A file that the user names belongs at the top, and a copied one at the bottom, whatever its history.
_NAMED, _COPIED = 6.0, -12.0
CORE_FILES = 20
_FIRST_CORE_PLACE, _CORE_PLACE_STEP = 20, 4


class Signals(NamedTuple):
    churn: Signal
    messages: Signal
    path: Signal
    content: Signal
    named: Signal
    centrality: Signal


def standing(files: Mapping[str, File], churn: Signal) -> dict[str, float]:
    """Each file's score before the prompt is known."""
    log = math.log
    by_folder = {
        folder: _FOLDER_CHURN * log(mean + CHURN_FLOOR) for folder, mean in folder_churn(files, churn).items()
    }
    return {
        path: _CHURN * log(churn.get(path, 0) + CHURN_FLOOR)
        + by_folder[path.rpartition("/")[0]]
        + _SIZE * log(SIZE_FLOOR + (size if size <= MAX_FILE_BYTES else 0))
        for path, (_, size) in files.items()
    }


def by_kind(score: float, path: str, role: Role) -> float:
    """Prose matches many words of any prompt, and like tests and fixtures is edited less than its churn suggests."""
    return score + _BY_KIND.get(role, 0) + (_BY_KIND["prose"] if is_prose(path) else 0)


def blend(scores: Mapping[str, float], signals: Signals, copied: Collection[str]) -> dict[str, float]:
    """Add what the prompt says. Vendored and generated files sink, unless the prompt names them."""
    total = dict(scores)
    rooted = {path: math.sqrt(value) for path, value in signals.messages.items()}
    sunk = {path: 1 - signals.named.get(path, 0) for path in copied}
    for weight, signal in (
        (_PATH, signals.path),
        (_CONTENT, signals.content),
        (_MESSAGES, rooted),
        (_NAMED, signals.named),
        (_COPIED, sunk),
    ):
        for path, value in signal.items():
            if path in total:
                total[path] += weight * value
    return total


def best_first(scores: Mapping[str, float]) -> list[str]:
    """Ties keep the mapping's order."""
    return sorted(scores, key=scores.__getitem__, reverse=True)


def with_core(order: Sequence[str], core: Sequence[str]) -> list[str]:
    """Lift each core file to the place reserved for it, unless it is already higher.

    Centrality predicts no edit that churn misses, so it earns no score. It keeps the map readable as a map.
    """
    head = list(order[: _FIRST_CORE_PLACE + _CORE_PLACE_STEP * len(core)])
    tail = [path for path in order[len(head) :] if path not in core]
    for number, path in enumerate(core):
        place = _FIRST_CORE_PLACE + _CORE_PLACE_STEP * number
        if path not in head[:place]:
            if path in head:
                head.remove(path)
            head.insert(place, path)
    return head + tail
