"""A journal of failures, decisions and their outcomes, with secrets masked. Agents' own logs omit many errors."""

import contextlib
import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from agent_hooks.base.formats import parse_versioned
from agent_hooks.plugin import Decision, Failure
from replay_corpus.base.folders import private_dir
from replay_corpus.base.secrets import mask_secrets
from triage.rule.kinds import Action
from triage.rule.parsing import plain_text

FORMAT = 1
FILE_BYTES = 1_000_000
"""A full file is renamed over the previous one, so the journal holds at most twice this."""
_KEPT_HEADERS = ("retry-after", "retry-after-ms")
_FIELD_CHARS = 100


class JournalLine(NamedTuple):
    time: datetime
    failure: Failure
    action: str
    succeeded: bool | None
    """Whether the next call worked. None on the line that is written when the decision is made."""

    @property
    def action_that_worked(self) -> Action | None:
        """The action that worked, if one did."""
        if self.succeeded is not True:
            return None
        return "retry" if self.action == "retry" else "shrink" if self.action == "shrink" else None


def write(state_dir: Path, failure: Failure, decision: Decision, succeeded: bool | None = None) -> None:
    """Append a line. No line depends on another, so any process may write one without a lock."""
    line = {
        "format": FORMAT,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "message": mask_secrets(plain_text(failure.message)),
        "status": failure.status,
        "headers": {
            name: failure.headers[name][:_FIELD_CHARS] for name in _KEPT_HEADERS if name in failure.headers
        },
        "types": list(failure.types),
        "action": decision.action,
        "kind": decision.kind,
        "decided_by": decision.decided_by,
        "rule": decision.rule,
        "succeeded": succeeded,
    }
    older, current = _files(state_dir)
    private_dir(current.parent)
    with contextlib.suppress(FileNotFoundError):
        if current.stat().st_size >= FILE_BYTES:
            current.replace(older)
    with open(current, "a+b", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
        after_crash = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(after_crash + json.dumps(line).encode() + b"\n")


def entries(state_dir: Path) -> list[JournalLine | None]:
    """Oldest first. None stands for a damaged line."""
    return [
        _entry(line, path)
        for path in _files(state_dir)
        if path.is_file()
        for line in path.read_bytes().splitlines()
        if line
    ]


def _entry(line: bytes, path: Path) -> JournalLine | None:
    try:
        row = parse_versioned(line, path, FORMAT)
        if not isinstance(row["message"], str) or not isinstance(row["status"], int | None):
            return None
        failure = Failure(
            message=row["message"],
            status=row["status"],
            headers={name: str(value) for name, value in dict(row["headers"]).items()},
            types=tuple(map(str, row["types"])),
        )
        time = datetime.fromisoformat(row["time"]).astimezone(UTC)
        return JournalLine(time, failure, row["action"], row["succeeded"])
    except (ValueError, KeyError, TypeError, OverflowError):
        return None


def _files(state_dir: Path) -> tuple[Path, Path]:
    return state_dir / "triage" / "journal.old.jsonl", state_dir / "triage" / "journal.jsonl"
