"""Fitting and calibrating the weights. `benchmarks/triage_classifier.py --write` rebuilds the shipped ones."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from triage.classifier.features import GROUPS, Floats, vector, weighted
from triage.classifier.model import ACTION_OF_KIND, KIND_NAMES, softmax
from triage.corpus import Labelled, read_rows
from triage.rule.parsing import parse

PENALTY = 0.03
"""On the squared weights. Chosen by `benchmarks/triage_classifier.py`."""
_FOLDS = 5
_STEPS = 300
_SCALES = np.arange(0.5, 3, 0.05)


def model_written_rows() -> list[Labelled]:
    """More wordings to learn from. They are never scored."""
    return read_rows(Path(__file__).with_name("model_written.jsonl"))


class Examples:
    """Labelled errors as matrices. Only the real ones, which have a family, are ever held out."""

    def __init__(self, rows: Sequence[Labelled], groups: Sequence[str] = GROUPS) -> None:
        plain = np.array([vector(parse(row.failure), groups) for row in rows])
        self._idf = np.sqrt(np.log((1 + len(rows)) / (1 + (plain > 0).sum(axis=0))))
        self._vectors = weighted(plain, self._idf)
        self._similarity = self._vectors @ self._vectors.T
        self._kinds = np.eye(len(KIND_NAMES))[[KIND_NAMES.index(row.kind) for row in rows]]
        self._folds = np.array(
            [zlib.crc32(row.family.encode()) % _FOLDS if row.family else -1 for row in rows]
        )
        self.actions: Floats = (self._kinds @ ACTION_OF_KIND)[self._folds >= 0]
        """The right action of each real error, one-hot."""

    def weights(self) -> Floats:
        """Fitted to every row, and scaled so that held-out families get calibrated probabilities.

        A row for each feature: its weight for each kind, and then its inverse document frequency.
        """
        scale = self._best_scale(self._held_out_scores(PENALTY))
        weights = scale * self._vectors.T @ _fit(self._similarity, self._kinds, PENALTY)
        return np.column_stack([weights, self._idf])

    def held_out(self, penalty: float = PENALTY) -> Floats:
        """Each real error's probabilities by kind, from a fit that saw none of its family."""
        scores = self._held_out_scores(penalty)
        return softmax(self._best_scale(scores) * scores)

    def log_loss(self, by_kind: Floats) -> float:
        return float(-np.log((by_kind @ ACTION_OF_KIND * self.actions).sum(axis=1)).mean())

    def _best_scale(self, scores: Floats) -> float:
        return float(min(_SCALES, key=lambda each: self.log_loss(softmax(each * scores))))

    def _held_out_scores(self, penalty: float) -> Floats:
        scores = np.zeros_like(self._kinds)
        for fold in range(_FOLDS):
            held, kept = self._folds == fold, self._folds != fold
            shares = _fit(self._similarity[np.ix_(kept, kept)], self._kinds[kept], penalty)
            scores[held] = self._similarity[np.ix_(held, kept)] @ shares
        return scores[self._folds >= 0]


def _fit(similarity: Floats, kinds: Floats, penalty: float) -> Floats:
    """Softmax regression by accelerated gradient descent.

    There are far fewer rows than features, so the weights are kept as each row's share in them.
    """
    step = 1 / (similarity.sum(axis=1).max() / 2 + penalty)  # a bound on the loss's curvature
    shares = ahead = np.zeros_like(kinds)
    for count in range(_STEPS):
        moved = ahead - step * (softmax(similarity @ ahead) - kinds + penalty * ahead)
        shares, ahead = moved, moved + count / (count + 3) * (moved - shares)
    return shares
