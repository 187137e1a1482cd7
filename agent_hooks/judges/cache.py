"""An HTTP judge's answers on disk, so that the same question is not paid for again and again."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterable, Mapping
from typing import Any

from agent_hooks.base.dirs import cache_dir
from agent_hooks.base.faults import log_fault
from agent_hooks.judge import Answer
from agent_hooks.judges.questions import JudgeRequest, answer_json, checked_answer
from replay_corpus.base.store import Store

_MAX_AGE_SECONDS = 24 * 3600
_MODEL = "model"
_UNSUPPORTED = "unsupported"


class AnswerCache:
    """One file for each endpoint and model name.

    The model behind any name can change. So an answer is dropped once a reply has named another model, and after a day
    in any case, since some servers only repeat the name that they were sent.
    """

    def __init__(self, url: str, model: str) -> None:
        judge = hashlib.sha256(json.dumps([url, model]).encode()).hexdigest()[:16]
        self._store = Store(cache_dir() / "judge" / f"{judge}-2.sqlite")
        self._unsaved: dict[str, bytes] = {}
        """What could not be written to the file."""

    def read(self, request: JudgeRequest) -> dict[str, Answer]:
        """The cached answers to the request's questions, by key. Reading creates no file."""
        rows = self._get([_MODEL, *request.questions])
        latest_model = rows.pop(_MODEL, None)
        answers = {}
        for key, (model, row) in rows.items():
            with contextlib.suppress(ValueError):
                if model == latest_model:
                    answers[key] = checked_answer(row, request.questions[key])
        return answers

    def write(self, answers: Mapping[str, Answer], model: str) -> None:
        """`model` is the one that the reply named."""
        self._put({_MODEL: model} | {key: [model, answer_json(answer)] for key, answer in answers.items()})

    def unsupported(self) -> frozenset[str]:
        """The optional fields of a request that the server is known not to take."""
        return frozenset(self._get([_UNSUPPORTED]).get(_UNSUPPORTED, ()))

    def save_unsupported(self, fields: Iterable[str]) -> None:
        self._put({_UNSUPPORTED: sorted(fields)})

    def _get(self, keys: list[str]) -> dict[str, Any]:
        rows = self._store.get_many(keys) if os.path.exists(self._store.path) else {}
        rows |= {key: self._unsaved[key] for key in keys if key in self._unsaved}
        now, timed = time.time(), {key: json.loads(row) for key, row in rows.items()}
        return {key: value for key, (saved, value) in timed.items() if abs(now - saved) < _MAX_AGE_SECONDS}

    def _put(self, values: Mapping[str, Any]) -> None:
        rows = {key: json.dumps([time.time(), value]).encode() for key, value in values.items()}
        self._store.put_many(rows)
        if self._store.trouble:
            log_fault("the judge's cache", self._store.trouble)
        if self._store.trouble or self._unsaved:
            self._unsaved.update(rows)
