"""Logs on Entire's checkpoint branch, read from git's objects without a checkout."""

import os
import re
from collections import defaultdict
from functools import cached_property

import msgspec

from replay_corpus import _git
from replay_corpus._problems import Problems
from replay_corpus._repository import Repository
from replay_corpus._sources.sources import LogSource
from replay_corpus._stream import MAX_LOG_BYTES

BRANCH = "entire/checkpoints/v1"

_REF = re.compile(rf"refs/(?:heads|remotes/[^/]+)/{BRANCH}")
# A long log is split into full.jsonl, full.jsonl.001 and so on. Early releases had no numbered folder.
_ENTRY = re.compile(
    r"blob (\w+)\t(([0-9a-f]{2})/([0-9a-f]{10})(?:/\d+)?)/(metadata\.json|full\.jsonl(?:\.\d+)?)\0"
)
_DATE_PREFIX = re.compile(r"^\d{4}-\d\d-\d\d-")  # early releases put the day before the agent's own id


class _Metadata(msgspec.Struct):
    session_id: str = ""


class _Copy(msgspec.Struct):
    """A session as one checkpoint stored it."""

    log: str
    checkpoint: str
    metadata: str = ""
    chunks: list[str] = []


class Checkpoints:
    """The branch, local or remote-tracking. Without one there is nothing in it."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        found = _REF.findall(repository.listed_refs) if BRANCH in repository.listed_refs else []
        self._tips = {
            repository.refs[ref]: ref.split("/", 2)[2] for ref in found[::-1] if ref in repository.refs
        }

    def __bool__(self) -> bool:
        return bool(self._tips)

    def sources(self, problems: Problems) -> list[LogSource]:
        """The largest copy of each session that this clone holds."""
        present = {blob for copies in self._sessions.values() for copy in copies for blob in copy.chunks}
        present -= self._missing
        listed = (
            self._repository.git("cat-file", "--batch-check", stdin="\n".join(present)) if present else ""
        )
        sizes = {row[0]: int(row[2]) for row in map(str.split, listed.splitlines()) if len(row) == 3}
        sources = []
        absent = 0
        for copies in self._sessions.values():
            whole = [
                (sum(map(sizes.__getitem__, c.chunks)), c) for c in copies if set(c.chunks) <= sizes.keys()
            ]
            absent += len(copies) - len(whole)
            if not whole:
                continue
            size, copy = max(whole, key=lambda pair: pair[0])
            problems.add("duplicate", count=len(whole) - 1)
            if size > MAX_LOG_BYTES:
                problems.add("log too large", f"{copy.log}: over the limit of {MAX_LOG_BYTES >> 20} MiB")
            else:
                path = os.fsencode(self._repository.path)
                sources.append(LogSource("blobs", path, " ".join(copy.chunks), size, copy.log))
        if absent:
            note = f"{BRANCH}: {absent} stored logs are not in this partial clone, and are never fetched"
            problems.add("log not in this clone", note, absent)
        return sources

    def of_session(self, session: str) -> list[str]:
        """The ids of the checkpoints that stored a session."""
        return [copy.checkpoint for copy in self._sessions.get(session, ())]

    @cached_property
    def _missing(self) -> set[str]:
        trees = [f"{tip}^{{tree}}" for tip in self._tips]
        listed = self._repository.git("rev-list", "--objects", "--missing=print", "--quiet", *trees)
        return {line[1:] for line in listed.splitlines() if line.startswith("?")}

    @cached_property
    def _sessions(self) -> dict[str, list[_Copy]]:
        copies: dict[tuple[str, ...], _Copy] = {}
        for tip, ref in self._tips.items():
            folders: dict[str, _Copy] = {}
            listed = self._repository.git("ls-tree", "-rz", "--full-tree", tip)
            for blob, folder, first, rest, name in _ENTRY.findall(listed):
                copy = folders.setdefault(folder, _Copy(f"{ref}:{folder}/full.jsonl", first + rest))
                if name == "metadata.json":
                    copy.metadata = blob
                else:
                    copy.chunks.append(blob)
            copies |= {(folder, *copy.chunks): copy for folder, copy in folders.items() if copy.chunks}
        ids = self._session_ids({copy.metadata for copy in copies.values()} - {""}) if copies else {}
        sessions = defaultdict(list)
        for copy in copies.values():
            sessions[ids.get(copy.metadata) or copy.log].append(copy)
        return sessions

    def _session_ids(self, blobs: set[str]) -> dict[str, str]:
        wanted = "\n".join(blobs - self._missing).encode()
        output = _git.run(self._repository.path, "cat-file", "--batch", "--buffer", stdin=wanted)
        ids, position = {}, 0
        while (end := output.find(b"\n", position)) >= 0:
            blob, *header = output[position:end].decode().split()
            position = end + 1
            if len(header) == 2:
                position += int(header[1]) + 1
                try:
                    metadata = msgspec.json.decode(output[end:position], type=_Metadata)
                    ids[blob] = _DATE_PREFIX.sub("", metadata.session_id)
                except (ValueError, RecursionError):
                    continue  # the log itself still names its session
        return ids
