"""The counts that `impact` needs of each session, and the file in which a team shares them."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Struct

from agent_hooks.base.errors import InputError
from agent_hooks.base.files import read_text
from agent_hooks.base.formats import check_format

FORMAT = 1
_KIND = "agent-hooks session counts"
_MAX_BYTES = 50_000_000
_HEAD_BYTES = 400

Count = Annotated[int, msgspec.Meta(ge=0, le=10**15)]


class HookUse(Struct):
    """What a hook did."""

    texts: Count = 0
    texts_naming_files: Count = 0
    texts_followed: Count = 0
    """Texts after which the agent opened a file that the text named, and that no search or prompt had."""
    calls: Count = 0
    calls_repeated: Count = 0
    """Calls of its tools that a search for the same thing followed."""
    turns_saved: Count = 0
    """Turns that went on after it had a failed model call retried or shortened."""


class HookCounts(Struct):
    arm: Literal["on", "off", ""] = ""
    """Empty if it was on without being chosen at random."""
    holdout: Annotated[int, msgspec.Meta(ge=0, le=100)] = 0
    use: HookUse = msgspec.field(default_factory=HookUse)


class Work(Struct):
    """What the agent did in a session, from its log."""

    steps: Count
    """Subagents included, as are their tokens."""
    tokens: Count | None
    exploring_steps: list[Count]
    """For each turn that edited, the exploring steps before its first edit."""


class SessionCounts(Struct):
    id: str
    """A hash of the session's id. It starts with "-" for a user's tool calls that belong to no known session."""
    hooks: dict[str, HookCounts]
    work: Work | None = None
    """None if the session's log was not found."""

    @property
    def is_session(self) -> bool:
        return not self.id.startswith("-")


class _Version(Struct):
    format: int


class _Export(Struct):
    format: int
    kind: str
    sessions: list[SessionCounts]


def anonymous_id(session: str) -> str:
    return hashlib.sha256(session.encode(errors="backslashreplace")).hexdigest()[:20]


def merged(sessions: Iterable[SessionCounts]) -> list[SessionCounts]:
    """Each session once. Of several copies, the one that had got furthest counts, and then the last."""
    by_id: dict[str, SessionCounts] = {}
    for session in sessions:
        if session.id not in by_id or _steps(session) >= _steps(by_id[session.id]):
            by_id[session.id] = session
    return [by_id[key] for key in sorted(by_id)]


def encode_export(sessions: list[SessionCounts]) -> bytes:
    return msgspec.json.encode(_Export(FORMAT, _KIND, sessions)) + b"\n"


def read_export(path: Path) -> list[SessionCounts]:
    """The sessions of an exported file. A damaged one has none, and gives a warning."""
    text = read_text(path, limit=_MAX_BYTES)
    try:
        check_format(path, msgspec.json.decode(text, type=_Version).format, FORMAT)
        return msgspec.json.decode(text, type=_Export).sessions
    except (msgspec.DecodeError, RecursionError) as error:
        logging.getLogger("agent_hooks").warning("%s is damaged, and was left out: %s", path, error)
        return []


def split_exports(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The exported files that are named or are in named folders, and the other named paths, which are logs."""
    exports, logs = [], []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path} is empty: it should hold logs, or files from `sessions --export`")
        found = [file for file in files if is_export(file)]
        exports += found
        if not found or any(file.suffix == ".jsonl" for file in {*files} - {*found}):
            logs.append(path)
    return exports, logs


def is_export(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return f'"{_KIND}"'.encode() in stream.read(_HEAD_BYTES).replace(b"\0", b"")  # in UTF-16 too


def _steps(session: SessionCounts) -> int:
    return session.work.steps if session.work else -1
