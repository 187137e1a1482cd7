"""Classifying with the shipped weights."""

from functools import cache

import numpy as np

from agent_hooks.plugin import Decision
from triage.classifier.features import Floats, vector, weighted
from triage.corpus import DATA
from triage.rule.kinds import ACTIONS, KINDS
from triage.rule.parsing import ParsedError
from triage.rule.patterns import built_in

WEIGHTS_FILE = DATA / "classifier.npy"
KIND_NAMES = tuple(KINDS)
ACTION_OF_KIND: Floats = np.array(
    [[float(kind.action == each) for each in ACTIONS] for kind in KINDS.values()]
)

# How much less likely a retry or a shrink is once a pattern has said "end", as a ratio of odds. On tune rows that
# the patterns had not been fitted to, that "end" was wrong 6 times in 97, while 56% of all errors are not "end".
PATTERN_ODDS = 0.05
# Patterns of these stages exist because the words mislead, and words are all that the weights see.
_FINAL_STAGES = ("lookalike", "code")


def classify_locally(parsed: ParsedError, decided: Decision) -> Decision | None:
    if any(each.name == decided.rule and each.stage in _FINAL_STAGES for each in built_in()):
        return None
    weights, idf = _weights()[:, :-1], _weights()[:, -1]
    return opinion(softmax(weighted(vector(parsed), idf) @ weights), decided)


def opinion(by_kind: Floats, decided: Decision) -> Decision | None:
    """The likeliest action, with its probability as the confidence. None if a pattern already chose it."""
    if decided.decided_by == "pattern":
        by_kind = by_kind * (ACTION_OF_KIND @ [1 if action == "end" else PATTERN_ODDS for action in ACTIONS])
    by_action = by_kind @ ACTION_OF_KIND / by_kind.sum()
    best = int(by_action.argmax())
    if decided.decided_by == "pattern" and ACTIONS[best] == decided.action:
        return None
    return Decision(
        action=ACTIONS[best],
        kind=KIND_NAMES[int((by_kind * ACTION_OF_KIND[:, best]).argmax())],
        decided_by="classifier",
        rule="local",
        confidence=round(float(by_action[best]), 3),
    )


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares


@cache
def _weights() -> Floats:
    weights: Floats = np.load(WEIGHTS_FILE, allow_pickle=False).astype(np.float64)
    return weights
