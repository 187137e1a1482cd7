"""Blending the signals into one order."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from genome.files.objects import MAX_FILE_BYTES, File
from genome.files.roles import Role, is_prose
from genome.map.signals import Signal, folder_churn

CHURN_FLOOR, SIZE_FLOOR = 0.01, 300
_NOTEBOOK_BYTES = 20_000
CORE_FILES = 20
_CORE_PLACES = range(20, 20 + 4 * CORE_FILES, 4)


class Weights(NamedTuple):
    """Fitted by benchmarks/map_weights.py, except for the last two."""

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
    """What the prompt says of each file."""

    messages: Signal
    path: Signal
    content: Signal
    named: Signal


def weighted_sum(scores: Mapping[str, float], *terms: tuple[float, Mapping[str, float]]) -> dict[str, float]:
    """The scores, plus each weight times its signal. A path that has no score gets none."""
    total = dict(scores)
    for weight, signal in terms:
        for path, value in signal.items():
            if path in total:
                total[path] += weight * value
    return total


def prior_scores(files: Mapping[str, File], churn: Signal) -> dict[str, float]:
    """Each file's score from its history and its size."""
    log, weights = math.log, WEIGHTS
    by_folder = {
        folder: weights.folder_churn * log(mean + CHURN_FLOOR)
        for folder, mean in folder_churn(files, churn).items()
    }
    return {
        path: weights.churn * log(churn.get(path, 0) + CHURN_FLOOR)
        + by_folder[path.rpartition("/")[0]]
        + weights.size * log(SIZE_FLOOR + written_bytes(path, size))
        for path, (_, size) in files.items()
    }


def written_bytes(path: str, size: int) -> int:
    """The size as a sign of how much a person wrote. A huge file is data, and a notebook is mostly plots."""
    if path.endswith(".ipynb"):
        return min(size, _NOTEBOOK_BYTES)
    return size if size <= MAX_FILE_BYTES else 0


def with_kinds(scores: Mapping[str, float], roles: Mapping[str, Role]) -> dict[str, float]:
    """The scores, lowered for tests, fixtures and prose."""
    by_role: dict[str, float] = {
        "fixture": WEIGHTS.fixture,
        "maybe-vendored": WEIGHTS.fixture,
        "test": WEIGHTS.test,
    }
    return {
        path: score + by_role.get(roles[path], 0) + (WEIGHTS.prose if is_prose(path) else 0)
        for path, score in scores.items()
    }


def by_churn(prior: Mapping[str, float], churn: Signal) -> dict[str, float]:
    """Scores for when the prompt says nothing: churn alone, since the other signals then only add noise.

    Files that no commit touched follow in the order of their prior scores.
    """
    best = max(prior.values(), default=0)
    return {
        path: math.log(churn[path] + CHURN_FLOOR) if path in churn else math.log(CHURN_FLOOR) + score - best
        for path, score in prior.items()
    }


def blend(scores: Mapping[str, float], signals: Signals, copied: Collection[str]) -> dict[str, float]:
    """Add what the prompt says. Vendored and generated files sink, unless the prompt names them."""
    return weighted_sum(
        scores,
        (WEIGHTS.path, signals.path),
        (WEIGHTS.content, signals.content),
        (WEIGHTS.messages, {path: math.sqrt(value) for path, value in signals.messages.items()}),
        (WEIGHTS.named, signals.named),
        (WEIGHTS.copied, {path: 1 - signals.named.get(path, 0) for path in copied}),
    )


def best_first(scores: Mapping[str, float]) -> list[str]:
    """Ties keep the mapping's order."""
    return sorted(scores, key=scores.__getitem__, reverse=True)


def with_core(order: Sequence[str], core: Sequence[str], places: range = _CORE_PLACES) -> list[str]:
    """Lift each core file to the place reserved for it, counted from 0, unless it is already higher.

    Centrality predicts no edit that churn misses, so it earns no score. It keeps the map readable as a map.
    """
    head = list(order[: places.stop])
    tail = [path for path in order[len(head) :] if path not in core]
    for place, path in zip(places, core, strict=False):
        if path not in head[:place]:
            if path in head:
                head.remove(path)
            head.insert(place, path)
    return head + tail
