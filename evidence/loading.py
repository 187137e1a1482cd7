"""Loading what a question is searched in: a snapshot, its chunks, their vectors and the recent commits."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agent_hooks.plugin import Runtime
from evidence.discovery import Discovery
from evidence.index.chunk_index import ChunkIndex
from evidence.index.embedding_model import NoEmbedder, load_embedder, model_folder
from evidence.index.indexing import load_chunks
from evidence.index.scope import Scope, load_scope
from evidence.index.stores import chunk_store, vector_store
from evidence.index.vectors import Vectors, likeliest_chunks
from evidence.lookup.given_candidates import Place, supplied_entries
from evidence.values import Note
from genome.files.snapshot import Snapshot
from genome.index.history import Commit, read_history
from genome.index.index import open_index
from genome.index.snapshots import load_snapshot
from replay_corpus.base.deadline import NEVER, Deadline
from replay_corpus.base.store import Store

_PARTLY_LISTED = Note(
    "Time ran out before every file was listed, so the answer may miss some.", "unfinished index"
)
_NO_TEXT = Note("There is no text here to search: it may be ignored, generated or not checked out.")
_ADVICE = "Asking again continues the work."
_SCOPE_SHARE, _HISTORY_SHARE = 0.3, 0.3


class TimeLimits(NamedTuple):
    """Seconds that a question may spend on what is not cached. None means as long as it takes.

    Listing the files may take as long again as indexing them.
    """

    indexing: float | None
    embedding: float | None


IN_AN_AGENT, BY_HAND, NO_TIME_LIMITS = TimeLimits(3, 2), TimeLimits(30, 5), TimeLimits(None, None)


class SearchIndex(NamedTuple):
    """One snapshot, ready to be searched."""

    snapshot: Snapshot
    scope: Scope
    commits: Sequence[Commit]
    """Newest first."""
    discovery: Discovery
    vectors: Vectors | None
    loading_notes: Sequence[Note]
    stores: Sequence[Store]

    def notes(self, unembedded: int) -> list[Note]:
        """Warnings for a search. `unembedded` is the number of chunks that there was no time to embed."""
        notes = list(self.loading_notes)
        if unembedded:
            text = f"{unembedded:,} functions are not embedded yet, so only words matched them. {_ADVICE}"
            notes.append(Note(text, "unfinished index"))
        if trouble := next((store.trouble for store in self.stores if store.trouble), ""):
            notes.append(Note(f"The cache could not be used ({trouble}), so questions are slow."))
        return notes


def load_index(
    runtime: Runtime,
    limits: TimeLimits,
    *,
    at: str | None = None,
    places: Sequence[Place] | None = None,
    first_question: str = "",
    without: Path | None = None,
) -> SearchIndex:
    """The revision `at`, or else what is on disk now.

    With `places`, only those are searched. `first_question` says what to index first if time is short.
    The file `without` is treated as if it were not there. What was loaded last stays in memory, so a later call
    pays only for the files that differ.
    """
    index = open_index(runtime.repo, runtime.cache_dir)
    snapshot = load_snapshot(index, runtime.settings("genome"), at, first_question, Deadline(limits.indexing))
    if without and without.is_relative_to(runtime.repo.root):
        snapshot = snapshot.without([without.relative_to(runtime.repo.root).as_posix()])
    deadline = Deadline(limits.indexing)  # listing a huge tree must not leave nothing to search
    scope = load_scope(index, snapshot, runtime.settings("genome"), deadline.share(_SCOPE_SHARE))
    stores = [index.store]
    commits: Sequence[Commit] = ()
    if places is None:
        commits = read_history(index, snapshot.commit, deadline.share(_HISTORY_SHARE)).commits
        stores.append(chunk_store(runtime))
        corpus = load_chunks(scope, stores[-1], first_question, deadline)
        notes = _gaps(snapshot, scope, corpus)
    else:
        entries, withheld = supplied_entries(scope, places)
        corpus = ChunkIndex(entries)
        notes = [Note(f"{path} was withheld, as it may hold secrets.") for path in withheld]
        if len(corpus) > (judged := runtime.settings("evidence")["candidates"]):
            notes.append(Note(f"Of {len(corpus):,} candidates, the best {judged} were judged."))
    vectors = None
    try:
        embedder = load_embedder(model_folder(runtime.cache_dir))
    except NoEmbedder as reason:
        notes.append(Note(str(reason), "no model"))
    else:
        stores.append(vector_store(runtime))
        vectors = Vectors(embedder, stores[-1], snapshot, corpus)
    discovery = Discovery(scope, corpus, vectors, supplied=places is not None)
    return SearchIndex(snapshot, scope, commits, discovery, vectors, notes, stores)


def fill_caches(runtime: Runtime, count: str) -> None:
    """The background job: index every file, and embed the `count` chunks that questions are likeliest to need."""
    index = load_index(runtime, NO_TIME_LIMITS)
    if index.vectors and int(count):
        index.vectors.of_chunks(likeliest_chunks(index.scope, index.discovery.corpus, int(count)), NEVER)


def _gaps(snapshot: Snapshot, scope: Scope, corpus: ChunkIndex) -> list[Note]:
    if not (snapshot.complete and scope.policy.complete):
        return [_PARTLY_LISTED]
    if unread := len(scope.keys) - len(corpus.entries):
        text = f"{unread:,} files are not indexed yet, so the answer may miss them. {_ADVICE}"
        return [Note(text, "unfinished index")]
    return [] if len(corpus) else [_NO_TEXT]
