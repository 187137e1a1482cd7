"""The hosted judge and its recordings."""

import os
from collections.abc import Mapping
from pathlib import Path
from threading import Lock
from typing import Any

from agent_hooks.base.errors import InputError
from agent_hooks.judge import JudgeClient
from agent_hooks.judges.ledger import JudgeUsage, Ledger
from agent_hooks.judges.recording import RecordedJudge, save_recording

__all__ = ["JudgeUsage", "Judges"]


class Judges:
    """The judges of one run, which share a budget and a count. Safe to use from several threads.

    A `dry_run` sends and stores nothing and needs no key. It gives neutral answers to questions that are not
    cached, and counts what they would cost. A call that could pass `max_cost` dollars raises `Refusal`.
    """

    def __init__(
        self, jev_settings: Mapping[str, Any], *, dry_run: bool = False, max_cost: float | None = None
    ) -> None:
        self._settings = jev_settings
        self._dry_run = dry_run
        self._ledger = Ledger(jev_settings["price"], None if dry_run else max_cost)
        self._judges: dict[str, JudgeClient] = {}
        self._lock = Lock()

    @property
    def usage(self) -> JudgeUsage:
        """The count so far."""
        return self._ledger.usage

    def get(self, name: str) -> JudgeClient:
        """`jev` or `recorded:FILE`. Raises `InputError` if the key or the file is missing."""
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
        if name == "jev":
            from agent_hooks.judges.hosted import HostedJudge

            return HostedJudge(self._settings, self._ledger, dry_run=self._dry_run)
        kind, _, file = name.partition(":")
        if kind != "recorded" or not file:
            raise InputError(f"there is no judge {name!r}: choose local, jev or recorded:FILE")
        return RecordedJudge(Path(os.path.expanduser(file)), self._ledger)
