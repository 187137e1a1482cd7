"""Loading what a question is searched in: a snapshot, its chunks, their vectors and the recent commits."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agent_hooks._base.deadline import Deadline
from agent_hooks._base.store import Store
from agent_hooks.plugin import Runtime
from evidence._search import indexing
from evidence._search.chunk_index import ChunkIndex
from evidence._search.discovery import Discovery
from evidence._search.model import DAMAGED_MODEL as DAMAGED_MODEL
from evidence._search.model import NO_MODEL as NO_MODEL
from evidence._search.model import WHY_LEXICAL as WHY_LEXICAL
from evidence._search.model import Embedder, NoEmbedder, load_embedder, model_folder
from evidence._search.supplied import Place, supplied_entries
from evidence._search.vectors import Vectors
from genome._files.snapshot import Snapshot
from genome._index.history import Commit, read_history
from genome._index.index import Index, index_version
from genome._index.shortlist import shortlist

_PARTLY_LISTED = (
    "There were too many files for the time, so the answer may miss some. `ask --wait` reads all."
)
_NO_TEXT = "There is no text here to search: it may be ignored, generated or not checked out."
_CURE = "Ask again, or run `agent-hooks ask --wait`."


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
    commits: Sequence[Commit]
    """Newest first."""
    discovery: Discovery
    search: str
    """`embeddings` or `lexical`."""
    loading_notes: Sequence[str]
    stores: Sequence[Store]

    def notes(self, unembedded: int) -> list[str]:
        """What the user should know of a search that had no time to embed `unembedded` chunks."""
        notes = list(self.loading_notes)
        if unembedded:
            notes.append(f"{unembedded:,} functions are not embedded yet, and were matched by words. {_CURE}")
        if trouble := next((store.trouble for store in self.stores if store.trouble), ""):
            notes.append(f"The cache could not be used ({trouble}), so questions are slow.")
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
    The file `without` is treated as if it were not there.
    """
    index = Index(runtime.repo, runtime.cache_dir, Deadline(limits.indexing))
    snapshot = index.snapshot(at, partial(shortlist, index, first_question))
    if without and without.is_relative_to(runtime.repo.root):
        snapshot.files.pop(without.relative_to(runtime.repo.root).as_posix(), None)
    index.deadline = Deadline(limits.indexing)  # listing a huge tree must not leave nothing to search
    stores = [index.store]
    commits: Sequence[Commit] = ()
    if places is None:
        commits = read_history(index, snapshot.commit, index.deadline.share(0.3)).commits
        stores.append(_store(runtime, index_version()))
        corpus, unread = indexing.load_corpus(index, stores[-1], snapshot, first_question)
        notes = _gaps(snapshot, corpus, unread)
    else:
        entries, withheld = supplied_entries(index, snapshot, places)
        corpus = ChunkIndex(entries)
        notes = [f"{path} was withheld, as it may hold secrets." for path in withheld]
        if len(corpus) > (judged := runtime.settings("evidence")["candidates"]):
            notes.append(f"Of {len(corpus):,} candidates, the best {judged} were judged.")
    vectors = None
    if isinstance(embedder := _embedder(runtime), str):
        notes.append(embedder)
    else:
        stores.append(_store(runtime, "vectors"))
        vectors = Vectors(embedder, stores[-1], snapshot, corpus)
    discovery = Discovery(snapshot, corpus, vectors, supplied=places is not None)
    return SearchIndex(snapshot, commits, discovery, "embeddings" if vectors else "lexical", notes, stores)


def _gaps(snapshot: Snapshot, corpus: ChunkIndex, unread: int) -> list[str]:
    if not snapshot.complete:
        return [_PARTLY_LISTED]
    if unread:
        return [f"{unread:,} files are not indexed yet, so the answer may miss them. {_CURE}"]
    return [] if len(corpus) else [_NO_TEXT]


def _embedder(runtime: Runtime) -> Embedder | str:
    """The model, or why there is none."""
    folder = model_folder(runtime.cache_dir)
    try:
        return load_embedder(folder)
    except NoEmbedder as reason:
        return str(reason)


def _store(runtime: Runtime, name: str) -> Store:
    return Store(runtime.cache_dir / "evidence" / f"{runtime.repo.key}-{name}-{indexing.FORMAT}.sqlite")
