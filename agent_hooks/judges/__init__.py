"""The judges that are reached over HTTP, and their recordings."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from threading import Lock
from typing import Any

from agent_hooks.base.errors import InputError
from agent_hooks.base.judge_spec import JudgeSpec, judge_spec
from agent_hooks.judge import Answer, JudgeClient
from agent_hooks.judges.chat import Chat
from agent_hooks.judges.endpoint import Endpoint, find_endpoint
from agent_hooks.judges.hosted import HostedJudge
from agent_hooks.judges.ledger import JudgeUsage, Ledger
from agent_hooks.judges.recording import RecordedJudge, save_recording
from agent_hooks.judges.system_one import SystemOne
from agent_hooks.judges.wire import Wire

__all__ = ["CONFIDENCE_SOURCES", "JudgeUsage", "Judges"]

CONFIDENCE_SOURCES = {"logprobs": "log probabilities", "stated": "the model's stated confidence"}
"""The words for each `Answer.confidence_from`."""
_WIRES: dict[str, Callable[[JudgeSpec, Mapping[str, Any]], Wire]] = {"chat": Chat, "jev": SystemOne}


class Judges:
    """The judges of one run, which share a budget and a count. Safe to use from several threads.

    `settings` gives a table by its name. `tell` gets a line that says where an answer's confidence came from.
    `in_trial`, a judge waits longer than the hook asks it to, and one that keeps failing raises `Refusal`.
    A `dry_run` sends and stores nothing and needs no key. It gives neutral answers to questions that are not
    cached, and counts what they would cost. A call that could pass `max_cost` dollars raises `Refusal`.
    """

    def __init__(
        self,
        settings: Callable[[str], Mapping[str, Any]],
        *,
        tell: Callable[[str], None] = lambda line: None,
        in_trial: bool = False,
        dry_run: bool = False,
        max_cost: float | None = None,
    ) -> None:
        self._settings = settings
        self._tell = tell
        self._in_trial = in_trial
        self._dry_run = dry_run
        self._ledger = Ledger(None if dry_run else max_cost)
        self._judges: dict[str, JudgeClient] = {}
        self._lock = Lock()
        self.unpriced: Endpoint | None = None
        """In a trial, an endpoint whose model has no known price, so that its calls count as free."""

    @property
    def usage(self) -> JudgeUsage:
        """The count so far."""
        return self._ledger.usage

    def get(self, name: str) -> JudgeClient:
        """`chat`, `jev` or `recorded:FILE`. Raises `InputError` if a setting, the key or the file is missing."""
        with self._lock:
            if name not in self._judges:
                self._judges[name] = self._open(name)
            return self._judges[name]

    def save(self, path: "str | os.PathLike[str]") -> None:
        """Write every answer used in this run, for `recorded:FILE`."""
        with self._lock:
            sizes = [judge.max_state_bytes for judge in self._judges.values()]
        save_recording(Path(path), self._ledger.answers(), min(sizes, default=None))

    def _open(self, name: str) -> JudgeClient:
        if name in _WIRES:
            return self._open_hosted(name)
        kind, _, file = name.partition(":")
        if kind != "recorded" or not file:
            raise InputError(f"there is no judge {name!r}: choose local, chat, jev or recorded:FILE")
        return RecordedJudge(Path(os.path.expanduser(file)), self._ledger)

    def _open_hosted(self, name: str) -> HostedJudge:
        table = self._settings(name)
        spec = judge_spec(name, table)
        wire = _WIRES[name](spec, table)
        endpoint = find_endpoint(spec, wire, with_key=not self._dry_run)
        if self._in_trial and wire.uses_price_list and not (spec.price or spec.output_price):
            endpoint = self._at_list_price(endpoint)
        return HostedJudge(
            endpoint, wire, self._ledger, self._note_used, in_trial=self._in_trial, dry_run=self._dry_run
        )

    def _at_list_price(self, endpoint: Endpoint) -> Endpoint:
        from replay_corpus.costs import Prices

        if rates := Prices().rates(endpoint.spec.model):
            spec = endpoint.spec._replace(price=rates.input * 1e6, output_price=rates.output * 1e6)
            return endpoint._replace(spec=spec)
        self.unpriced = endpoint
        return endpoint

    def _note_used(self, answers: Mapping[str, Answer]) -> None:
        self._ledger.note_used(answers)
        for source in {answer.confidence_from for answer in answers.values()} & CONFIDENCE_SOURCES.keys():
            self._tell(f"The judge's scores are from {CONFIDENCE_SOURCES[source]}.")
