"""A repository's sessions: find the logs, parse what is new, drop duplicates, and find each one's base commit."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import msgspec

from replay_corpus.cache import INDEX, Cache, Entry
from replay_corpus.formats import BY_HOST, KNOWN
from replay_corpus.model import Session, Summary
from replay_corpus.problems import UNKNOWN_FORMAT, UPGRADE, CorpusError, Problems
from replay_corpus.repository import Repository
from replay_corpus.sessions.assemble import SessionRef, assemble, place
from replay_corpus.sessions.duplicates import LoggedSession, distinct
from replay_corpus.sessions.parse import UNREADABLE, Parsed, cache_entry, cached, parse, parse_all
from replay_corpus.sources.entire import Checkpoints
from replay_corpus.sources.places import own_sources, usual_sources
from replay_corpus.sources.sources import LogSource, named_sources

BATCH_BYTES = 8 << 20
"""The logs in one task of an executor: about 50 ms of work, well above the cost of sending it."""
BATCH_LOGS = 50
MIN_SPREAD_BATCHES = 8
"""With fewer batches, parsing here is faster than starting a pool's processes."""

Progress = Callable[[int, int], None]


class _SessionList(msgspec.Struct):
    entries: list[SessionRef]
    problems: Problems
    recognized: bool
    """Whether any log could be read, even if it held no session."""


class Corpus:
    """Sessions in start order, each loaded only when it is asked for. Made by `read_corpus`."""

    def __init__(self, entries: list[SessionRef], problems: Problems, cache: Cache) -> None:
        self.summaries: list[Summary] = [entry.summary for entry in entries]
        self.skipped: Counter[str] = Counter(problems.skipped)
        """How many lines, logs or sessions were skipped, by reason."""
        self.problems: list[str] = problems.notes
        """One line each for the first few of those, with the file and the line."""
        self.tool_calls: int = sum(summary.tool_calls for summary in self.summaries)
        self._entries = {entry.summary.fingerprint: entry for entry in entries}
        self._cache = cache

    def __len__(self) -> int:
        return len(self.summaries)

    def __iter__(self) -> Iterator[Session]:
        return map(self.load, self.summaries)

    def load(self, summary: Summary) -> Session:
        return assemble(self._entries[summary.fingerprint], self._cache)

    def key_prefix(self, summary: Summary) -> str:
        """A start for another cache's keys, by which `forget_deleted_logs` deletes them with the session's log."""
        return cache_entry(self._entries[summary.fingerprint].logs[0][0]).key_prefix


def read_corpus(
    repo: Path,
    logs: Sequence[Path] = (),
    *,
    since: datetime | None = None,
    cache: Path | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    only_own: bool = False,
) -> Corpus:
    """The sessions in the named logs, or else those of `repo` in the usual places and in Entire's checkpoints.

    Named logs count as `repo`'s wherever they were recorded. If they are a mix of several repositories' logs, the
    others' are skipped. With `only_own`, only those recorded in `repo` itself count.
    Secrets in the sessions' text are masked. `cache` is a folder for parsed logs.
    `progress` is called with the number of logs done and their total.
    A bad line or file is skipped and counted. Raises `CorpusError` if a named path does not exist, if no named
    log can be read, or if git is missing or refuses the repository.
    """
    repository, store, problems = Repository(repo), Cache(cache), Problems()
    store.forget_deleted_logs()
    sources = named_sources(logs, problems) if logs else usual_sources(problems, repository.checkouts)
    if only_own or not logs:
        sources = own_sources(sources, repository, problems)
    checkpoints = Checkpoints(repository)
    if not logs:
        checkpoints.note_unfetched(problems)
    request = ascii((only_own, [os.path.abspath(path) for path in logs])).encode()
    name = Entry(INDEX, os.path.abspath(repository.path), "", hashlib.sha256(request).hexdigest())
    revision = _revision(repository, sources, with_entire=bool(checkpoints) and not logs)
    index = store.read(name, revision, 0, _SessionList)
    if index is None:
        index = _SessionList([], Problems(), recognized=False)
        sources += [] if logs else checkpoints.sources(index.problems)
        found = _find(sources, index, _parse(sources, store, executor, progress))
        pooled = index.problems if logs and not only_own else None
        index.entries = place(distinct(found, index.problems), repository, checkpoints, store, pooled)
        if index.problems.skipped.keys().isdisjoint(UNREADABLE):
            store.write(name, revision, [msgspec.msgpack.encode(index)])
    problems.merge(index.problems)
    if logs and not only_own and not index.recognized:
        raise CorpusError(_nothing_read(logs, problems))
    entries = _started_since(index.entries, since)
    problems.add("session from before the date", count=len(index.entries) - len(entries))
    return Corpus(entries, problems, store)


def newest_session(host: str, repo: Path | None = None) -> datetime | None:
    """When the host's newest session began: in `repo`, or else in any folder. Only its latest logs are read.

    Raises `CorpusError` if git is missing or refuses the repository.
    """
    repository = Repository(repo) if repo else None
    formats = [BY_HOST[host]] if host in BY_HOST else []
    sources = usual_sources(Problems(), repository.checkouts if repository else (), formats)
    sources.sort(key=lambda source: -source.modified)
    starts: list[datetime] = []
    for first in range(0, len(sources), BATCH_LOGS):
        batch = sources[first : first + BATCH_LOGS]
        for source in own_sources(batch, repository, Problems()) if repository else batch:
            if starts and source.modified < max(starts).timestamp():
                break  # a session cannot begin after its log was last written
            drafts = parse(source, Cache(None))[0].drafts
            starts += [draft.started for draft in drafts if draft.started and not draft.parent]
        if starts and batch[-1].modified < max(starts).timestamp():
            break
    return max(starts, default=None)


def _revision(repository: Repository, sources: list[LogSource], with_entire: bool) -> str:
    """A digest of all that the index depends on."""
    state: list[object] = [repository.roots]
    if sources or with_entire:
        # A shallow clone gains commits, and a partial one logs, with no change to its refs.
        state += [repository.listed_refs or sorted(repository.files), repository.git("count-objects", "-v")]
    return hashlib.sha256(ascii(state).encode() + msgspec.msgpack.encode(sources)).hexdigest()


def _parse(
    sources: list[LogSource], cache: Cache, executor: Executor | None, progress: Progress | None
) -> list[Parsed]:
    known = {source: parsed for source in sources if (parsed := cached(source, cache)) is not None}
    batches = list(_batches([source for source in sources if source not in known]))
    spread = executor.map if executor and len(batches) >= MIN_SPREAD_BATCHES else map
    for batch, results in zip(batches, spread(partial(parse_all, cache=cache), batches), strict=True):
        known.update(zip(batch, results, strict=True))
        if progress:
            progress(len(known), len(sources))
    return [known[source] for source in sources]


def _batches(sources: list[LogSource]) -> Iterator[list[LogSource]]:
    batch: list[LogSource] = []
    for source in sources:
        batch.append(source)
        if len(batch) >= BATCH_LOGS or sum(source.size for source in batch) >= BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def _find(sources: list[LogSource], index: _SessionList, results: list[Parsed]) -> list[LoggedSession]:
    found = []
    for source, parsed in zip(sources, results, strict=True):
        index.problems.merge(parsed.problems, source.label)
        index.recognized |= bool(parsed.drafts) or "empty session" in parsed.problems.skipped
        found += [LoggedSession(source, draft) for draft in parsed.drafts]
    return found


def _nothing_read(logs: Sequence[Path], problems: Problems) -> str:
    named = str(logs[0]) + (f" and {len(logs) - 1} more" if len(logs) > 1 else "")
    if changed := [note for note in problems.notes if note.endswith(UPGRADE)]:
        return changed[0]
    if problems.notes and UNKNOWN_FORMAT not in problems.skipped:
        return problems.notes[0]
    return f"{named}: no log in a known format. Known formats: {KNOWN}"


def _started_since(entries: list[SessionRef], since: datetime | None) -> list[SessionRef]:
    if since is None:
        return entries
    since = since if since.tzinfo else since.replace(tzinfo=UTC)
    return [entry for entry in entries if entry.summary.started and entry.summary.started >= since]
