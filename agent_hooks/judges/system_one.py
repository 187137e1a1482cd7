"""The wire format of the judge `jev`: TypeSafe's System One API."""

from collections.abc import Iterator, Mapping, Set
from typing import Any

from agent_hooks.base.judge_spec import JudgeSpec
from agent_hooks.judge import Answer, JudgeError
from agent_hooks.judges.questions import Batch, QuestionJson, checked_answer, probability
from agent_hooks.judges.wire import BYTES_PER_TOKEN, Request, Tokens, TooManyTokens, split_to_fit, tokens

_SHORT_QUESTION_BYTES = 3000


class SystemOne:
    path = "/v1/systemone"
    needs_key = True
    uses_price_list = False

    def __init__(self, spec: JudgeSpec, settings: Mapping[str, Any]) -> None:
        self.base_url = spec.base_url or "https://api.typesafe.ai"
        self.model = spec.model or "jev-latest"
        self._request_tokens: int = settings["request_tokens"]
        self._question_tokens: int = min(settings["question_tokens"], self._request_tokens)
        room = self._question_tokens * BYTES_PER_TOKEN
        self.max_state_bytes = room - min(_SHORT_QUESTION_BYTES, room // 2)

    def batches(self, state: Any, questions: Batch) -> Iterator[Batch]:
        base = tokens(state)
        sizes = {name: tokens({name: question}) for name, question in questions.items()}
        if base + max(sizes.values()) > self._question_tokens:
            raise JudgeError(
                f"the state and a question are over the judge's limit of {self._question_tokens:,} tokens"
            )
        return split_to_fit(questions, sizes, self._request_tokens - base)

    def encode(self, state: Any, batch: Batch, unsupported: Set[str]) -> Request:
        size = Tokens(tokens([state, batch]))
        return Request({"model": self.model, "state": state, "questions": batch}, size, size)

    def decode(self, reply: Any, batch: Batch, request: Request) -> dict[str, Answer]:
        return {name: _answer(reply["answers"][name], question) for name, question in batch.items()}

    def usage(self, counts: Mapping[str, Any]) -> tuple[Any, Any]:
        return counts.get("input_tokens"), counts.get("output_tokens")

    def refusal(self, status: int, text: str, request: Request) -> JudgeError | None:
        if status == 413 or "max_tokens_exceeded" in text:
            return TooManyTokens("the request is too long for the judge: lower jev.question_tokens")
        return None


def _answer(row: Any, question: QuestionJson) -> Answer:
    if row.get("type", question["type"]) != question["type"]:
        raise ValueError("the answer is of another type")
    if question["type"] == "choice":
        return checked_answer({**row, "confidence_from": ""}, question)
    yes = probability(row["noul"])
    return Answer("yes" if yes >= 0.5 else "no", max(yes, 1 - yes), {"yes": yes, "no": 1 - yes})
