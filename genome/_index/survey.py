"""What each path says by itself. Paths seldom change, and working this out is a fifth of a warm map, so it is kept."""

import marshal

from genome._files.roles import Role, is_media, role
from genome._files.snapshot import Snapshot
from genome._index.index import Index
from genome._index.words import Word, path_words

Traits = tuple[Role | None, tuple[Word, ...]]
"""A path's role, or None for an image, an archive and the like; and its words."""


def survey(index: Index, snapshot: Snapshot) -> dict[str, Traits]:
    key = f"survey:{snapshot.repo.folder}"
    saved = index.store.get(key) if snapshot.complete else None  # a shortlist is quicker to do afresh
    known: dict[str, Traits] = marshal.loads(saved) if saved else {}
    traits = {path: known.get(path) or _traits(snapshot, path) for path in snapshot.files}
    if snapshot.complete and not traits.keys() <= known.keys():
        index.store.put_many({key: marshal.dumps(traits)})
    return traits


def _traits(snapshot: Snapshot, path: str) -> Traits:
    return (None, ()) if is_media(path) else (role(snapshot.inner(path)), path_words(path))
