"""The hosted judge's answers on disk, so that none is paid for twice."""

import contextlib
import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict

from agent_hooks.base.dirs import cache_dir
from agent_hooks.base.faults import log_fault
from agent_hooks.judge import Answer
from agent_hooks.judges.codec import JudgeRequest, stored_answer
from replay_corpus.base.store import Store


class AnswerCache:
    """One file for each endpoint and model."""

    def __init__(self, url: str, model: str) -> None:
        judge = hashlib.sha256(json.dumps([url, model]).encode()).hexdigest()[:16]
        self._path = cache_dir() / "judge" / f"{judge}-1.sqlite"

    def read(self, request: JudgeRequest) -> dict[str, Answer]:
        """The cached answers to the request's questions, by key. Reading creates no file."""
        rows = Store(self._path).get_many(request.questions) if os.path.exists(self._path) else {}
        answers = {}
        for key, row in rows.items():
            with contextlib.suppress(ValueError):
                answers[key] = stored_answer(json.loads(row), request.questions[key])
        return answers

    def write(self, answers: Mapping[str, Answer]) -> None:
        store = Store(self._path)
        store.put_many({key: json.dumps(asdict(answer)).encode() for key, answer in answers.items()})
        if store.trouble:
            log_fault("the judge's cache", store.trouble)
