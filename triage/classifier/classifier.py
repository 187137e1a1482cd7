"""Asking the chosen judge which kind an error is."""

import json
import time
from collections.abc import Callable
from weakref import WeakKeyDictionary

from agent_hooks.judge import Choice, JudgeClient, JudgeError
from agent_hooks.plugin import Decision, Runtime
from replay_corpus.base.secrets import mask_secrets
from triage.rule.kinds import KINDS
from triage.rule.parsing import ParsedError, without_ids
from triage.rule.rule import CLASSIFIER, Classifier

TIMEOUT = 2.0
_QUESTION = Choice(
    "The state is the error from a failed call to a language model's API. Which kind of failure is it?",
    {name: kind.meaning for name, kind in KINDS.items()},
)
_SENT_CHARS = 2000
# Agents resend a refused request at once, and must not wait for a failing judge each time.
_FAILURE_MEMORY = 60.0
_failed: WeakKeyDictionary[Runtime, dict[str, float]] = WeakKeyDictionary()


def classifier_for(runtime: Runtime, report: Callable[[str], None] | None = None) -> Classifier:
    """Nothing is loaded until it is asked. If the judge fails, `report` or else the user gets the cause."""

    def classify(parsed: ParsedError, decided: Decision) -> Decision | None:
        if judge := runtime.judge(CLASSIFIER):
            return _ask(judge, parsed, _failed.setdefault(runtime, {}), report or runtime.warn)
        from triage.classifier.model import classify_locally

        return classify_locally(parsed, decided)

    return classify


def _ask(
    judge: JudgeClient, parsed: ParsedError, failed: dict[str, float], report: Callable[[str], None]
) -> Decision | None:
    state = _state(parsed, judge.max_state_bytes)
    key, now = json.dumps(state), time.monotonic()
    for old, when in list(failed.items()):
        if now - when > _FAILURE_MEMORY:
            failed.pop(old, None)
    if key in failed:
        return None
    try:
        answer = judge.ask(state, {"kind": _QUESTION}, timeout=TIMEOUT)["kind"]
    except JudgeError as error:
        failed[key] = now
        report(f"the patterns' decision stands, since {error}")
        return None
    return Decision(
        action=KINDS[answer.choice].action,
        kind=answer.choice,
        decided_by="classifier",
        rule=judge.name,
        confidence=answer.confidence,
    )


def _state(parsed: ParsedError, max_bytes: int) -> dict[str, object]:
    text, size = without_ids(mask_secrets(parsed.text)), _SENT_CHARS
    while True:
        message = text if len(text) <= size else f"{text[: size * 3 // 4]} ... {text[-size // 4 :]}"
        state: dict[str, object] = {"status": parsed.status, "message": message}
        if len(json.dumps(state, ensure_ascii=False).encode()) <= max_bytes or size < 100:
            return state
        size //= 2
