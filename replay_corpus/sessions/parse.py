"""Parsing one log into drafts: sessions that do not depend on a repository, and so can be cached."""

import io
import os
from collections.abc import Iterable
from datetime import datetime
from hashlib import blake2b
from pathlib import PurePosixPath
from typing import IO

import msgspec
from msgspec import Struct

from replay_corpus.base.git import GitError
from replay_corpus.cache import Cache, Entry
from replay_corpus.formats import BY_HOST, detect
from replay_corpus.formats.transcript import Transcript
from replay_corpus.model import Turn
from replay_corpus.paths import resolve
from replay_corpus.problems import UNKNOWN_FORMAT, UPGRADE, Problems, UnreadableLog
from replay_corpus.sources.sources import LogSource, opened, rewound
from replay_corpus.stream import DAMAGE, Log

UNREADABLE = ("unreadable file", "unreadable database")
"""These failures may be temporary, so they are never cached."""


class Draft(Struct, kw_only=True):
    """What is needed to find a session's root, base commit and duplicates, without its turns."""

    id: str
    host: str
    parent: str
    forked_from: str
    version: str
    started: datetime | None
    commit: str
    branch: str
    committed: str
    folders: list[str]
    opened: list[str]
    """The files read or edited."""
    shell_edits: list[str]
    """The files that only shell commands wrote."""
    call_digests: bytes
    step_fingerprints: bytes
    counts: dict[str, int]
    cost: float | None
    digest: str
    part: int
    """Its position among the log's sessions."""


class Parsed(Struct):
    drafts: list[Draft] = []
    problems: Problems = msgspec.field(default_factory=Problems)


def parse_all(sources: list[LogSource], cache: Cache) -> list[Parsed]:
    """One task for an executor."""
    return [parse(source, cache)[0] for source in sources]


def parse(source: LogSource, cache: Cache) -> tuple[Parsed, list[tuple[Turn, ...]]]:
    """A log's drafts and the turns of each, which are also left in the cache."""
    parsed, bodies, encoded = Parsed(), [], []
    for transcript in _transcripts(source, parsed.problems):
        if not (turns := transcript.turns()):
            parsed.problems.add("empty session")
            continue
        bodies.append(turns)
        encoded.append(msgspec.msgpack.encode(turns))
        parsed.drafts.append(_draft(source, transcript, turns, encoded))
    if parsed.problems.skipped.keys().isdisjoint(UNREADABLE):
        cache.write(cache_entry(source), _stamp(source), [msgspec.msgpack.encode(parsed), *encoded])
    return parsed, bodies


def cached(source: LogSource, cache: Cache) -> Parsed | None:
    return cache.read(cache_entry(source), _stamp(source), 0, Parsed)


def turns_of(source: LogSource, part: int, cache: Cache) -> tuple[Turn, ...]:
    """A draft's turns: from the cache, or from the log again if they are no longer there."""
    turns = cache.read(cache_entry(source), _stamp(source), part + 1, tuple[Turn, ...])
    if turns is not None:
        return turns
    bodies = parse(source, cache)[1]
    return bodies[part] if part < len(bodies) else ()


def count(turns: Iterable[Turn]) -> dict[str, int]:
    """The counts that a `Summary` carries."""
    calls = [call for turn in turns for step in turn.steps for call in step.calls]
    searches = [search for call in calls for search in call.searches]
    return {
        "tool_calls": len(calls),
        "searches": len(searches),
        "capped": sum(search.capped for search in searches),
        "capped_empty": sum(search.capped and search.empty for search in searches),
        "garbled": sum(search.garbled for search in searches),
    }


def cache_entry(source: LogSource) -> Entry:
    return Entry(source.kind, os.fsdecode(source.path), source.revision, source.name)


def _stamp(source: LogSource) -> str:
    return ascii((source.folder, source.session, source.modified))


def _transcripts(source: LogSource, problems: Problems) -> list[Transcript]:
    def as_log(file: IO[bytes]) -> Log:
        return Log(
            file,
            problems,
            path=source.label,
            folder=source.folder,
            session=source.session,
            saved=source.modified,
        )

    try:
        if source.kind == "database" and (database := BY_HOST[source.host].database):
            log = as_log(io.BytesIO())
            format, transcripts = BY_HOST[source.host], database.read(log, source.location, source.name)
        else:
            with opened(source) as file:
                format, read = detect(rewound(file))
                transcripts = read(log := as_log(rewound(file)))
        if log.unknown_messages and all(transcript.empty for transcript in transcripts):
            raise UnreadableLog(UNKNOWN_FORMAT, f"a log of {format.title} in an unknown format. {UPGRADE}")
        return transcripts
    except UnreadableLog as error:
        reason, explanation = error.args
    except DAMAGE as error:
        reason, explanation = "damaged archive", f"cannot be unpacked ({error})"
    except (OSError, GitError) as error:
        reason, explanation = "unreadable file", getattr(error, "strerror", None) or str(error)
    problems.skipped, problems.notes = {reason: 1}, [f": {explanation}"]
    return []


def _draft(source: LogSource, transcript: Transcript, turns: tuple[Turn, ...], encoded: list[bytes]) -> Draft:
    digest = blake2b(encoded[-1], digest_size=12).hexdigest()
    made_up_id = f"{PurePosixPath(resolve(source.label)).name.split('.')[0]}-{digest[:8]}"
    threads = [turn.steps for turn in turns] + [each.steps for turn in turns for each in turn.subagents]
    paths = {path for steps in threads for step in steps for path in step.opened}
    return Draft(
        id=next((id for id in (transcript.id, source.session) if id and "REDACTED" not in id), made_up_id),
        host=transcript.host,
        parent=transcript.parent,
        forked_from=transcript.forked_from,
        version=transcript.version,
        started=transcript.started,
        commit=transcript.commit,
        branch=transcript.branch,
        committed=transcript.committed,
        folders=[folder for folder in dict.fromkeys(transcript.folders.values()) if folder.startswith("/")],
        opened=sorted(paths),
        shell_edits=transcript.shell_only_edits(),
        call_digests=b"".join(transcript.call_digests),
        step_fingerprints=transcript.step_fingerprints(),
        counts=count(turns),
        cost=transcript.cost,
        digest=digest,
        part=len(encoded) - 1,
    )
