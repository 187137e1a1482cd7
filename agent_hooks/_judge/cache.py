"""Paid answers on disk: a file for each state, and a line for each answer, appended as it arrives."""

import contextlib
import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from agent_hooks._base.dirs import cache_dir, private_dir
from agent_hooks._base.faults import log_fault
from agent_hooks._judge.codec import JudgeRequest, stored_answer
from agent_hooks.judge import Answer


class AnswerCache:
    def __init__(self, url: str, model: str) -> None:
        judge = hashlib.sha256(json.dumps([url, model]).encode()).hexdigest()[:16]
        self._folder = cache_dir() / "judge" / judge

    def read(self, request: JudgeRequest) -> dict[str, Answer]:
        """The answers that it has, by key. Damaged lines are passed over."""
        try:
            lines = self._file(request).read_bytes().splitlines()
        except OSError:
            return {}
        answers = {}
        for line in lines:
            with contextlib.suppress(ValueError, KeyError, TypeError):
                key, row = json.loads(line)
                answers[key] = stored_answer(row, request.questions[key])
        return answers

    def write(self, request: JudgeRequest, answers: Mapping[str, Answer]) -> None:
        # The newline comes first, so that a line cut short by a crash spoils no other.
        lines = "".join("\n" + json.dumps([key, asdict(answer)]) for key, answer in answers.items())
        try:
            private_dir(self._folder)
            with open(
                self._file(request), "ab", 0, opener=lambda name, flags: os.open(name, flags, 0o600)
            ) as file:
                file.write(lines.encode())
        except OSError as error:
            log_fault("the judge's cache", error)

    def _file(self, request: JudgeRequest) -> Path:
        return self._folder / f"{request.state_key}.jsonl"
