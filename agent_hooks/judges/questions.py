"""Questions and answers as they are masked, cached and recorded, whichever judge is asked. All of it is pure."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from agent_hooks.judge import Answer, Choice, YesNo
from replay_corpus.base.secrets import mask_data, mask_secrets

MAX_OPTIONS = 255

QuestionJson = dict[str, Any]
"""A question in System One's format. Recordings hold digests of it, so it cannot change."""
Batch = Mapping[str, QuestionJson]
"""The questions of one request, by name."""


class JudgeRequest(NamedTuple):
    """A state and questions about it, masked and ready to send."""

    state: Any
    questions: dict[str, QuestionJson]
    """By key. A key stands for the state and the question, whatever its name and whatever else was asked."""
    keys: dict[str, str]
    """The key of each of the caller's names."""

    def named(self, answers: Mapping[str, Answer]) -> dict[str, Answer]:
        return {name: answers[key] for name, key in self.keys.items()}


def prepare(state: Any, questions: Mapping[str, Choice | YesNo]) -> JudgeRequest:
    masked = mask_data(state if isinstance(state, str | Mapping | list | tuple) else json.dumps(state))
    state_key = _digest(masked)
    as_json = {name: _as_json(question) for name, question in questions.items()}
    keys = {name: _digest([state_key, question]) for name, question in as_json.items()}
    return JudgeRequest(masked, {keys[name]: question for name, question in as_json.items()}, keys)


def options_of(question: QuestionJson) -> list[str]:
    return list(question.get("criteria", ("yes", "no")))


def checked_answer(row: Any, question: QuestionJson) -> Answer:
    """The answer in a JSON object with `Answer`'s fields. Raises `ValueError` if it does not fit the question."""
    options = options_of(question)
    try:
        if row["choice"] not in options:
            raise ValueError("the choice is not an option")
        probabilities = {each: probability(row.get("probabilities", {}).get(each, 0)) for each in options}
        source = str(row.get("confidence_from", ""))
        return Answer(row["choice"], probability(row["confidence"]), probabilities, source)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(error) from None


def answer_json(answer: Answer) -> dict[str, Any]:
    """The inverse of `checked_answer`."""
    return {name: value for name, value in asdict(answer).items() if name != "confidence_from" or value}


def neutral_answer(question: QuestionJson) -> Answer:
    options = options_of(question)
    return Answer(options[-1], 0.0, dict.fromkeys(options, 1 / len(options)))


def probability(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise ValueError("not a number from 0 to 1")
    return float(value)


def encoded(data: Any, *, sort_keys: bool = False) -> bytes:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), sort_keys=sort_keys)
    return text.encode(errors="replace")


def _as_json(question: Choice | YesNo) -> QuestionJson:
    instructions = mask_secrets(question.instructions)
    if isinstance(question, YesNo):
        return {"type": "noul", "instructions": instructions}
    if not 1 <= len(question.options) <= MAX_OPTIONS:
        raise ValueError(f"a choice takes 1 to {MAX_OPTIONS} options, not {len(question.options)}")
    criteria = {name: meaning and mask_secrets(meaning) for name, meaning in question.options.items()}
    return {"type": "choice", "instructions": instructions, "criteria": criteria}


def _digest(data: Any) -> str:
    return hashlib.sha256(encoded(data, sort_keys=True)).hexdigest()[:32]
