"""The System One wire format, its input limits, and the keys that name questions. All of it is pure."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agent_hooks.judge import Answer, Choice, JudgeError, YesNo
from replay_corpus.base.secrets import mask_data, mask_secrets

BYTES_PER_TOKEN = 3
"""The tokenizer is unpublished. Users of the service report this as safe for source code."""
MAX_OPTIONS = 255
_SHORT_QUESTION_BYTES = 3000

QuestionJson = dict[str, Any]
"""A question as it is sent."""


class JudgeRequest(NamedTuple):
    """A state and questions about it, masked and ready to send."""

    state: Any
    questions: dict[str, QuestionJson]
    """By key. A key stands for the state and the question, whatever its name and whatever else was asked."""
    keys: dict[str, str]
    """The key of each of the caller's names."""

    def named(self, answers: Mapping[str, Answer]) -> dict[str, Answer]:
        return {name: answers[key] for name, key in self.keys.items()}


class Limits(NamedTuple):
    question_tokens: int
    request_tokens: int

    @property
    def max_state_bytes(self) -> int:
        room = min(self) * BYTES_PER_TOKEN
        return room - min(_SHORT_QUESTION_BYTES, room // 2)


def prepare(state: Any, questions: Mapping[str, Choice | YesNo]) -> JudgeRequest:
    masked = mask_data(state if isinstance(state, str | Mapping | list | tuple) else json.dumps(state))
    state_key = _digest(masked)
    as_json = {name: _as_json(question) for name, question in questions.items()}
    keys = {name: _digest([state_key, question]) for name, question in as_json.items()}
    return JudgeRequest(masked, {keys[name]: question for name, question in as_json.items()}, keys)


def tokens(data: Any) -> int:
    return len(_encoded(data)) // BYTES_PER_TOKEN + 1


def batches(
    state: Any, questions: Mapping[str, QuestionJson], limits: Limits
) -> Iterator[dict[str, QuestionJson]]:
    """The questions in order, in as few requests as the limits allow."""
    base = tokens(state)
    sizes = {name: tokens({name: question}) for name, question in questions.items()}
    if base + max(sizes.values(), default=0) > min(limits):
        raise JudgeError(f"the state and a question are over the judge's limit of {min(limits):,} tokens")
    batch: dict[str, QuestionJson] = {}
    size = base
    for name, question in questions.items():
        if size + sizes[name] > limits.request_tokens:
            yield batch
            batch, size = {}, base
        batch[name] = question
        size += sizes[name]
    if batch:
        yield batch


def encode_request(model: str, state: Any, questions: Mapping[str, QuestionJson]) -> bytes:
    return _encoded({"model": model, "state": state, "questions": questions})


def decode_response(
    body: bytes, questions: Mapping[str, QuestionJson]
) -> tuple[dict[str, Answer], int | None]:
    """Every question's answer, and the input tokens if they are given. Raises `JudgeError` for a bad reply."""
    try:
        document = json.loads(body)
        answers = {name: _answer(document["answers"][name], question) for name, question in questions.items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise JudgeError("the judge's reply does not answer what was asked") from None
    usage = document.get("usage")
    counted = usage.get("input_tokens") if isinstance(usage, dict) else None
    return answers, counted if type(counted) is int and 0 <= counted < 2**40 else None


def stored_answer(row: Any, question: QuestionJson) -> Answer:
    """An answer from the cache or a recording. Raises `ValueError` if it does not answer the question."""
    try:
        return _checked(row["choice"], row["confidence"], row["probabilities"], question)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(error) from None


def neutral_answer(question: QuestionJson) -> Answer:
    options = _options(question)
    return Answer(options[-1], 0.0, dict.fromkeys(options, 1 / len(options)))


def _as_json(question: Choice | YesNo) -> QuestionJson:
    instructions = mask_secrets(question.instructions)
    if isinstance(question, YesNo):
        return {"type": "noul", "instructions": instructions}
    if not 1 <= len(question.options) <= MAX_OPTIONS:
        raise ValueError(f"a choice takes 1 to {MAX_OPTIONS} options, not {len(question.options)}")
    criteria = {name: meaning and mask_secrets(meaning) for name, meaning in question.options.items()}
    return {"type": "choice", "instructions": instructions, "criteria": criteria}


def _answer(row: Any, question: QuestionJson) -> Answer:
    if row.get("type", question["type"]) != question["type"]:
        raise ValueError("the answer is of another type")
    if question["type"] == "choice":
        return _checked(row["choice"], row["confidence"], row.get("probabilities", {}), question)
    yes = _probability(row["noul"])
    return Answer("yes" if yes >= 0.5 else "no", max(yes, 1 - yes), {"yes": yes, "no": 1 - yes})


def _checked(choice: Any, confidence: Any, probabilities: Any, question: QuestionJson) -> Answer:
    options = _options(question)
    if choice not in options:
        raise ValueError("the choice is not an option")
    return Answer(
        choice, _probability(confidence), {each: _probability(probabilities.get(each, 0)) for each in options}
    )


def _options(question: QuestionJson) -> list[str]:
    return list(question.get("criteria", ("yes", "no")))


def _probability(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise ValueError("not a number from 0 to 1")
    return float(value)


def _encoded(data: Any, *, sort_keys: bool = False) -> bytes:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), sort_keys=sort_keys)
    return text.encode(errors="replace")


def _digest(data: Any) -> str:
    return hashlib.sha256(_encoded(data, sort_keys=True)).hexdigest()[:32]
