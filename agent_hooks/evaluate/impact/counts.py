"""The counts that `impact` needs of each session, and the file in which a team shares them."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Struct, structs

from agent_hooks.base.errors import InputError
from agent_hooks.base.formats import parse_versioned

FORMAT = 1
_KIND = "agent-hooks session counts"
_MAX_BYTES = 50_000_000
_END_BYTES = 400

warn = logging.getLogger("agent_hooks").warning

Count = Annotated[int, msgspec.Meta(ge=0, le=10**15)]
Name = Annotated[str, msgspec.Meta(pattern=r"^[^\ud800-\udfff]*$")]
"""Any text that can be written as UTF-8."""


class HookUse(Struct):
    """What a hook did."""

    texts: Count = 0
    texts_naming_files: Count = 0
    texts_followed: Count = 0
    """Texts after which the agent opened a file that the text named, and that no search or prompt had."""
    calls: Count = 0
    calls_repeated: Count = 0
    """Calls of its tools after which the agent searched for the same thing."""
    turns_saved: Count = 0
    """Turns that a failed model call would have ended without it."""


class HookCounts(Struct):
    arm: Literal["on", "off", ""] = ""
    """Empty if the session is not part of the comparison."""
    holdout: Annotated[int, msgspec.Meta(ge=0, le=100)] = 0
    use: HookUse = msgspec.field(default_factory=HookUse)


class Work(Struct):
    """What the agent did in a session, from its log."""

    steps: Count
    """Model calls. This and `tokens` include subagents."""
    tokens: Count | None
    exploring_steps: list[Count]
    """For each turn that edited, the exploring steps before its first edit."""


class SessionCounts(Struct):
    id: Name
    """A hash of the session's id. It starts with "-" for a user's tool calls that belong to no known session."""
    hooks: dict[Name, HookCounts]
    work: Work | None = None
    """None if the session's log was not found."""

    @property
    def is_session(self) -> bool:
        return not self.id.startswith("-")


class _Export(Struct):
    format: int
    kind: str
    sessions: list[SessionCounts]


def anonymous_id(session: str) -> str:
    return hashlib.sha256(session.encode(errors="backslashreplace")).hexdigest()[:20]


def merged(sessions: Iterable[SessionCounts]) -> list[SessionCounts]:
    """Each session once, with all that any of its copies knows."""
    by_id: dict[str, SessionCounts] = {}
    for session in sessions:
        known = by_id.get(session.id)
        by_id[session.id] = _merged_copies(known, session) if known and session.is_session else session
    return [by_id[key] for key in sorted(by_id)]


def _merged_copies(earlier: SessionCounts, later: SessionCounts) -> SessionCounts:
    """A later copy may know less, since the agent deletes old logs and the record of use is pruned."""
    shorter, longer = sorted((earlier, later), key=_steps)
    hooks = shorter.hooks | longer.hooks
    for name in shorter.hooks.keys() & longer.hooks.keys():
        one, other = shorter.hooks[name], longer.hooks[name]
        use = HookUse(*map(max, structs.astuple(one.use), structs.astuple(other.use)))
        if longer.work and not shorter.work:  # without the log, each recovery in a turn counts as a turn
            use.turns_saved = other.use.turns_saved
        is_same_arm = (one.arm, one.holdout) == (other.arm, other.holdout)
        hooks[name] = HookCounts(one.arm, one.holdout, use) if is_same_arm else HookCounts(use=use)
    return SessionCounts(longer.id, hooks, longer.work)


def encode_export(sessions: list[SessionCounts]) -> bytes:
    return msgspec.json.encode(_Export(FORMAT, _KIND, sessions)) + b"\n"


def read_export(path: Path) -> list[SessionCounts]:
    """The sessions of an exported file. Raises `ValueError` with the cause if it is damaged."""
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {_MAX_BYTES:,} bytes")
    return msgspec.convert(parse_versioned(path.read_bytes(), path, FORMAT), _Export).sessions


def read_exports(paths: Sequence[Path]) -> Iterator[SessionCounts]:
    """The sessions of all the files. A damaged file is skipped with a warning."""
    for path in paths:
        try:
            yield from read_export(path)
        except ValueError as error:
            warn("%s is damaged, and was left out: %s", path, error)


def split_exports(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """Sort the named files and folders into exported files and logs. Warns of a file among exports that is neither."""
    exports, logs = [], []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path} is empty: it should hold logs, or files from `sessions --export`")
        found = [file for file in files if is_export(file)]
        exports += found
        if not found:
            logs.append(path)
        for file in sorted({*files} - {*found}) if found else ():
            is_hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
            if file.suffix == ".jsonl":
                logs.append(file)
            elif not (file.is_dir() or is_hidden or file.suffix == ".md"):
                warn("%s is not a whole file from `sessions --export`, and was left out", file)
    return exports, logs


def is_export(file: Path) -> bool:
    """Looks at both ends of the file, since a formatter may have put its keys in another order."""
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        ends = stream.read(_END_BYTES)
        stream.seek(max(file.stat().st_size - _END_BYTES, 0))
        ends += stream.read(_END_BYTES)
    return f'"{_KIND}"'.encode() in ends.replace(b"\0", b"")  # in UTF-16 too


def _steps(session: SessionCounts) -> int:
    return session.work.steps if session.work else -1
