"""The record of use: for each session, which hooks were active, in which arm, and what they did.

It holds no prompt and no source. Each session has a file of JSON lines, to which several processes append.
"""

import json
import math
import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_hooks.base.dirs import state_dir
from agent_hooks.base.event import Event
from agent_hooks.base.files import prune_folder
from agent_hooks.base.formats import parse_versioned
from agent_hooks.base.repo import Repo
from agent_hooks.live.sessions import file_name
from replay_corpus.base.folders import private_dir

FORMAT = 1
KEPT_SESSIONS = 5000
"""For one repository. Records are not pruned by age, since one wrong clock would then delete them all."""
MAX_BYTES = 64_000
"""The largest size of one session's file. Later events are not recorded."""
_MAX_NAMES = 250
_FILE_NAME = re.compile(r"[\w@+\[\]-][\w@+.\[\]-]{0,100}\.[A-Za-z]\w{0,10}")
_FIELDS: dict[str, dict[str, type]] = {
    "active": {"host": str, "arm": str, "holdout": int},
    "text": {"kind": str, "agent": str, "characters": int, "names": list},
    "call": {"tool": str, "characters": int},
    "recovered": {},
}

Line = dict[str, Any]
"""`event`, `time`, `session` and `hook`, with that event's `_FIELDS`."""


class UsageRecord:
    """One session's record. Writing to it never raises."""

    def __init__(self, repo: Repo, session: str) -> None:
        self.session = session
        self._path = usage_dir(repo) / f"{file_name(session or f'unknown-{os.getpid()}')}.jsonl"

    def add_active(self, hook: str, host: str, arm: str, holdout: int) -> None:
        """`arm` is `on` or `off` if it was drawn at random, and else "". `holdout` is the percent chance of `off`."""
        self._add("active", hook, host=host, arm=arm, holdout=holdout)

    def add_text(self, hook: str, event: Event, text: str) -> None:
        names = list(dict.fromkeys(map(name_hash, _FILE_NAME.findall(text))))[:_MAX_NAMES]
        self._add("text", hook, kind=event.kind, agent=event.agent, characters=len(text), names=names)

    def add_call(self, hook: str, tool: str, answer: str) -> None:
        self._add("call", hook, tool=tool, characters=len(answer))

    def add_recovery(self, hook: str) -> None:
        """The hook got the agent past a failed model call that would otherwise have ended the turn."""
        self._add("recovered", hook)

    def read(self) -> list[Line]:
        return _read(self._path)

    def _add(self, event: str, hook: str, **fields: object) -> None:
        line = {
            "format": FORMAT,
            "event": event,
            "time": round(time.time(), 3),
            "session": self.session[:200],
        }
        with suppress(OSError):
            private_dir(self._path.parent)
            with open(self._path, "ab", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                if (size := file.tell()) < MAX_BYTES:
                    # The newline comes first, so that a line cut short by a full disk spoils no other.
                    file.write(
                        b"\n" + json.dumps(line | {"hook": hook} | fields, separators=(",", ":")).encode()
                    )
            if not size:
                prune_folder(self._path.parent, days=math.inf, files=KEPT_SESSIONS)


def usage_dir(repo: Repo) -> Path:
    return state_dir() / "usage" / repo.key


def read_records(repo: Repo) -> Iterator[list[Line]]:
    """The lines of each recorded session of the repository."""
    for path in sorted(usage_dir(repo).glob("*.jsonl")):
        if lines := _read(path):
            yield lines
        else:
            import logging

            logging.getLogger("agent_hooks").warning("%s could not be read, and was left out", path)


def name_hash(path: str) -> int:
    """The checksum that stands for a file's name in the record."""
    return zlib.crc32(path.rpartition("/")[2].encode(errors="replace"))


def _read(path: Path) -> list[Line]:
    """A record's lines, without any that are damaged."""
    lines = []
    with suppress(OSError):
        for text in path.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                line = parse_versioned(text, path, FORMAT)
                fields = {"time": float, "session": str, "hook": str} | _FIELDS[line["event"]]
                if all(isinstance(line[name], kind) for name, kind in fields.items()):
                    lines.append(line)
    return lines
