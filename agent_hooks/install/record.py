"""The record that `install` keeps of each file, from which `uninstall` restores its exact bytes."""

import difflib
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

import msgspec

from agent_hooks.base.dirs import state_dir
from agent_hooks.base.errors import InputError
from agent_hooks.base.files import delete_file, write_atomic
from agent_hooks.base.formats import parse_versioned
from replay_corpus.base.folders import private_dir

FORMAT = 1
_TOKEN = re.compile(r"\w+|\s+|.")


class InstallRecord(msgspec.Struct, kw_only=True):
    """How to undo what `install` did to one file. It holds none of the file's other text, which may be secret."""

    format: int = FORMAT
    sha256: str = ""
    """The hash of the file as `install` left it."""
    spans: list[tuple[int, int, str]] = []
    """Each range of characters that `install` wrote, with the text that it replaced."""
    existed: bool = False
    containers: list[list[str]] = []
    """The key paths that the file had before, which stay even if they end up empty."""
    folders: list[str] = []
    """The folders that `install` made for the file, innermost first."""
    path: str = ""
    host: str = ""
    repository: str = ""
    """Its root, for a shared install. These three let `uninstall --all` find the file from anywhere."""

    def original_of(self, text: str) -> str | None:
        """The file's text from before the install, or None if it has been edited since."""
        if _digest(text) != self.sha256:
            return None
        for start, end, original in reversed(self.spans):
            text = text[:start] + original + text[end:]
        return text


def new_record(
    text: str, original: str | None, containers: list[list[str]], folders: list[str]
) -> InstallRecord:
    return InstallRecord(
        sha256=_digest(text),
        spans=_changed_spans(text, original or ""),
        existed=original is not None,
        containers=containers,
        folders=folders,
    )


def load_record(path: Path) -> InstallRecord:
    """A file's record, or an empty one. Without it, as on a teammate's machine, entries are found by their command."""
    return _read(_record_file(path), f"the install record of {path}")


def all_records() -> Iterator[InstallRecord]:
    """The records that name their file."""
    for file in sorted((state_dir() / "installs").glob("*.json")):
        with suppress(InputError):
            if (record := _read(file, str(file))).path:
                yield record


def save_record(path: Path, record: InstallRecord, host: str, root: Path | None) -> None:
    where = {"path": str(path), "host": host, "repository": str(root or "")}
    private_dir(_record_file(path).parent)
    # Not msgspec's encoder, which refuses a path that is not UTF-8.
    write_atomic(_record_file(path), json.dumps(msgspec.structs.asdict(record) | where).encode())


def delete_record(path: Path) -> None:
    delete_file(_record_file(path))


def installed_at(path: Path) -> float:
    """When `install` last wrote an existing file or, with no record of that, when the file last changed."""
    record = _record_file(path)
    return (record if record.exists() else path).stat().st_mtime


def _read(file: Path, description: str) -> InstallRecord:
    try:
        return msgspec.convert(parse_versioned(file.read_bytes(), description, FORMAT), InstallRecord)
    except (OSError, ValueError, msgspec.ValidationError):
        return InstallRecord()


def _record_file(path: Path) -> Path:
    return state_dir() / "installs" / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}.json"


def _changed_spans(text: str, original: str) -> list[tuple[int, int, str]]:
    """Compares tokens and not lines, so that the record never stores a whole line, which may hold a secret."""
    head = _common_prefix_length(text, original)
    tail = _common_prefix_length(text[head:][::-1], original[head:][::-1])
    new, old = (_TOKEN.findall(each[head : len(each) - tail]) for each in (text, original))
    offsets = list(accumulate(map(len, new), initial=head))
    return [
        (offsets[start], offsets[end], "".join(old[first:last]))
        for kind, start, end, first, last in difflib.SequenceMatcher(None, new, old).get_opcodes()
        if kind != "equal"
    ]


def _common_prefix_length(one: str, other: str) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
