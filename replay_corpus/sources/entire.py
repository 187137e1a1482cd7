"""Logs that Entire stored on its branch or in a ref for each checkpoint, read without a checkout."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import msgspec

from replay_corpus.base import git as git_module
from replay_corpus.formats.transcript import parse_time
from replay_corpus.problems import Problems
from replay_corpus.repository import Repository
from replay_corpus.sources.sources import LogSource
from replay_corpus.stream import MAX_LOG_BYTES

BRANCH = "entire/checkpoints/v1"

REFS = "refs/entire/checkpoints"
TRAILER = re.compile(r"Entire-Checkpoint: ([0-9A-Z]{26}|[0-9a-f]{12})")
RECENT_COMMITS = 200
"""How many commits are searched for a sign that the repository uses Entire."""

_BRANCH_REF = re.compile(rf"refs/(?:heads|remotes/[^/]+)/{BRANCH}")
# A long log is split into full.jsonl, full.jsonl.001 and so on. Early releases had no numbered folder.
_FILE = r"(metadata\.json|full\.jsonl(?:\.\d+)?)"
_BRANCH_ENTRY = re.compile(rf"blob (\w+)\t((\w\w)/([0-9a-f]{{10}}|[0-9A-Z]{{26}})(?:/\d+)?)/{_FILE}\0")
_REF_ENTRY = re.compile(rf":\d+ \d+ \w+ (\w+) A\t(\d+/|){_FILE}")
_DATE_PREFIX = re.compile(r"^\d{4}-\d\d-\d\d-")  # early releases put the day before the agent's own id


class _Metadata(msgspec.Struct):
    session_id: str = ""
    created_at: str = ""


class _Copy(msgspec.Struct):
    """A session as one checkpoint stored it."""

    log: str
    checkpoint: str
    metadata: str = ""
    chunks: list[str] = []
    session: str = ""
    saved: float = 0


class Checkpoints:
    """The checkpoints on the branch, local or remote-tracking, and in refs. There may be none."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        found = _BRANCH_REF.findall(repository.listed_refs) if BRANCH in repository.listed_refs else []
        self._tips = {
            repository.refs[ref]: ref.split("/", 2)[2] for ref in found[::-1] if ref in repository.refs
        }

        self._has_refs = f" {REFS}/" in repository.listed_refs

    def __bool__(self) -> bool:
        return bool(self._tips) or self._has_refs

    def note_unfetched(self, problems: Problems) -> None:
        """Give the command that fetches the checkpoints, if the repository uses Entire and this clone lacks them."""
        repository = self._repository
        if self._has_refs or not repository.listed_refs:
            return
        ids = TRAILER.findall(repository.git("log", f"--max-count={RECENT_COMMITS}", "--format=%B"))
        # An id of 12 characters is of the branch, and a longer one of a ref.
        lacking = (
            any(len(id) > 12 for id in ids)
            if self._tips
            else ids or os.path.exists(repository.path / ".entire")
        )
        if lacking:
            remotes = re.findall(r"^\w[\w.-]*$", repository.git("remote"), re.MULTILINE)
            remote = remotes[0] if remotes and "origin" not in remotes else "origin"
            branch = "" if self._tips else f' "refs/heads/entire/*:refs/remotes/{remote}/entire/*"'
            command = f'git fetch {remote} "{REFS}/*:{REFS}/*"{branch}'
            problems.add(
                "Entire's logs not fetched", f"This clone lacks the logs that Entire stored. Run: {command}"
            )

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
                saved = min(filter(None, (each.saved for each in copies)), default=0)
                blobs = " ".join(copy.chunks)
                sources.append(
                    LogSource("blobs", path, blobs, size, copy.log, session=copy.session, modified=saved)
                )
        if absent:
            note = f"{absent} of the logs that Entire stored are not in this partial clone, and are never fetched"
            problems.add("log not in this clone", note, absent)
        return sources

    def of_session(self, session: str) -> list[str]:
        """The ids of the checkpoints that stored a session."""
        return [copy.checkpoint for copy in self._sessions.get(session, ())]

    @cached_property
    def _missing(self) -> set[str]:
        trees = [*(f"{tip}^{{tree}}" for tip in self._tips), *self._ref_trees]
        options = ("--objects", "--missing=print", "--quiet", "--stdin")
        listed = self._repository.git("rev-list", *options, stdin="\n".join(trees) + "\n")
        return {line[1:] for line in listed.splitlines() if line.startswith("?")}

    @cached_property
    def _ref_trees(self) -> dict[str, str]:
        """The ref of each checkpoint's tree."""
        listed = (
            self._repository.git("for-each-ref", "--format=%(tree) %(refname)", REFS)
            if self._has_refs
            else ""
        )
        return {row[0]: row[1] for row in map(str.split, listed.splitlines()) if len(row) == 2}

    def _files(self) -> Iterator[tuple[str, str, str, str]]:
        """For each stored file: its session's log as git names it, its checkpoint, its own name and its blob."""
        for tip, ref in self._tips.items():
            listed = self._repository.git("ls-tree", "-rz", "--full-tree", tip)
            for blob, folder, first, rest, name in _BRANCH_ENTRY.findall(listed):
                yield f"{ref}:{folder}/full.jsonl", rest if len(rest) > 10 else first + rest, name, blob
        if not self._ref_trees:
            return
        # One process lists all the trees, as their differences from the empty one.
        empty = self._repository.git("hash-object", "-t", "tree", "--no-filters", "--stdin").strip()
        pairs = "".join(f"{empty} {tree}\n" for tree in self._ref_trees)
        ref = ""
        for line in self._repository.git("diff-tree", "-r", "--stdin", stdin=pairs).splitlines():
            if line.startswith(empty):
                ref = self._ref_trees[line.split()[1]]
            elif entry := _REF_ENTRY.fullmatch(line):
                yield f"{ref}:{entry[2]}full.jsonl", ref.rpartition("/")[2], entry[3], entry[1]

    @cached_property
    def _sessions(self) -> dict[str, list[_Copy]]:
        stored: dict[str, _Copy] = {}
        for log, checkpoint, name, blob in self._files():
            copy = stored.setdefault(log, _Copy(log, checkpoint))
            if name == "metadata.json":
                copy.metadata = blob
            else:
                copy.chunks.append(blob)
        copies = {(copy.checkpoint, *copy.chunks): copy for copy in stored.values() if copy.chunks}
        metadata = self._metadata({copy.metadata for copy in copies.values()} - {""}) if copies else {}
        sessions = defaultdict(list)
        for copy in copies.values():
            if found := metadata.get(copy.metadata):
                saved = parse_time(found.created_at)
                copy.session, copy.saved = (
                    _DATE_PREFIX.sub("", found.session_id),
                    max(saved.timestamp(), 0) if saved else 0,
                )
            sessions[copy.session if copy.session and "REDACTED" not in copy.session else copy.log].append(
                copy
            )
        return sessions

    def _metadata(self, blobs: set[str]) -> dict[str, _Metadata]:
        wanted = "\n".join(blobs - self._missing).encode()
        output = git_module.run(self._repository.path, "cat-file", "--batch", "--buffer", stdin=wanted)
        found, position = {}, 0
        while (end := output.find(b"\n", position)) >= 0:
            blob, *header = output[position:end].decode().split()
            position = end + 1
            if len(header) == 2:
                position += int(header[1]) + 1
                try:
                    found[blob] = msgspec.json.decode(output[end:position], type=_Metadata)
                except (ValueError, RecursionError):
                    continue  # the log itself still names its session
        return found
