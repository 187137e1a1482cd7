"""Lecter's one question for a model, or for a recording of one."""

import json
from collections.abc import Iterator, Sequence

from agent_hooks import judge as frame
from agent_hooks.base.terminal import printable
from evidence.values import Judgment, Observation
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.secrets import mask_secrets

_STAGE_SECONDS = 20
_MAX_QUESTION_BYTES = 4000
_ASKS = {
    "description": "Judging by its description, is candidate {} likely to be part of the source code that answers "
    "the question, or a function that this code depends on for the behaviour asked about?",
    "body": "Would a programmer need to read the source of candidate {} to answer the question fully?",
}


class HostedRanker:
    """Sends as many candidates in a request as the service's limits allow, with a yes or no question on each."""

    def __init__(self, service: frame.JudgeClient) -> None:
        self.name = service.name
        self._service = service
        # JSON's escapes can double source, and the question needs its share.
        self.max_shown = service.max_state_bytes // 3

    def judge(self, question: str, observations: Sequence[Observation]) -> list[Judgment]:
        room = min(_MAX_QUESTION_BYTES, self._service.max_state_bytes // 8)
        question = mask_secrets(question).encode(errors="replace")[:room].decode(errors="ignore")
        ask = _ASKS[observations[0].stage]
        judgments, deadline = [], Deadline(_STAGE_SECONDS)
        for batch in self._batches(question, observations):
            asked = {name: frame.YesNo(ask.format(name)) for name in batch}
            state = {"question": question, "candidates": batch}
            answers = self._service.ask(state, asked, timeout=deadline.left())
            judgments += [
                Judgment(keep=answers[name].choice == "yes", score=answers[name].probabilities["yes"])
                for name in batch
            ]
        return judgments

    def _batches(self, question: str, observations: Sequence[Observation]) -> Iterator[dict[str, object]]:
        room = self._service.max_state_bytes - _size({"question": question, "candidates": {}})
        batch: dict[str, object] = {}
        used = 0
        for number, each in enumerate(observations, 1):
            shown = self._shown(f"c{number}", each, room)
            if batch and used + _size(shown) > room:
                yield batch
                batch, used = {}, 0
            batch |= shown
            used += _size(shown)
        yield batch

    def _shown(self, name: str, observation: Observation, room: int) -> dict[str, object]:
        """The candidate, cut to fit a request. It can be too long if a trial has wrapped this judge."""
        text = observation.text.encode()[: self.max_shown].decode(errors="ignore")
        while True:
            fields = {"path": printable(observation.path), "symbol": observation.symbol, "text": text}
            if not text or _size({name: fields}) <= room:
                return {name: fields}
            text = text[: len(text) // 2]


def _size(data: object) -> int:
    return len(json.dumps(data, ensure_ascii=False).encode())
