"""Answers saved from an earlier run. A recording holds digests of the questions, and none of their text."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agent_hooks.base.errors import InputError
from agent_hooks.base.files import read_text, write_atomic
from agent_hooks.base.formats import parse_versioned
from agent_hooks.judge import Answer, Choice, YesNo
from agent_hooks.judges.ledger import Ledger
from agent_hooks.judges.questions import answer_json, checked_answer, prepare

FORMAT = 1
_MAX_BYTES = 500_000_000
_NO_LIMIT = 2**31


def save_recording(path: Path, answers: Mapping[str, Answer], max_state_bytes: int | None) -> None:
    document = {
        "format": FORMAT,
        # Hooks cut their state to this size, so a replay asks the same questions only if it is the same.
        "max_state_bytes": max_state_bytes or _NO_LIMIT,
        "answers": {key: answer_json(answers[key]) for key in sorted(answers)},
    }
    write_atomic(path, json.dumps(document).encode() + b"\n")


class RecordedJudge:
    name = "recorded"

    def __init__(self, path: Path, ledger: Ledger) -> None:
        document = _read(path)
        self.max_state_bytes: int = document["max_state_bytes"]
        self._rows: dict[str, Any] = document["answers"]
        self._path = path
        self._ledger = ledger

    def ask(
        self, state: Any, questions: Mapping[str, Choice | YesNo], *, timeout: float | None = None
    ) -> dict[str, Answer]:
        request = prepare(state, questions)
        answers = {}
        for name, key in request.keys.items():
            if key not in self._rows:
                raise InputError(
                    f"{self._path} has no answer to the question {name!r:.60} about this input: "
                    "the source, a setting or an upgrade changed what is asked, so record it again with --save-answers"
                )
            try:
                answers[key] = checked_answer(self._rows[key], request.questions[key])
            except ValueError:
                raise InputError(
                    f"{self._path} is damaged: the answer {key} does not fit its question"
                ) from None
        self._ledger.count(cached=len(answers))
        self._ledger.note_used(answers)
        return request.named(answers)


def _read(path: Path) -> dict[str, Any]:
    try:
        document = parse_versioned(read_text(path, limit=_MAX_BYTES), path, FORMAT)
        if not isinstance(document.get("answers"), dict) or type(document.get("max_state_bytes")) is not int:
            raise ValueError("it lacks answers or max_state_bytes")
    except ValueError as error:
        raise InputError(f"{path} is not a recording of a judge's answers: {error}") from None
    return document
