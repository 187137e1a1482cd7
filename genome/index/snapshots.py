"""Taking the snapshot that the map and Lecter work on: the files that there is time for, with their encodings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agent_hooks.base.errors import InputError
from agent_hooks.base.memory import Memo
from genome.files.encodings import Encoding, find_encoding
from genome.files.snapshot import Snapshot
from genome.index.attributes import read_attributes
from genome.index.index import Index
from genome.index.shortlist import shortlist
from replay_corpus.base.deadline import NEVER, Deadline

_WITH_ENCODINGS = Memo[Snapshot]()


def load_snapshot(
    index: Index,
    settings: Mapping[str, Any],
    at: str | None = None,
    prompt: str = "",
    deadline: Deadline = NEVER,
    share: float = 1.0,
) -> Snapshot:
    """The revision `at`, or else what is on disk now. `settings` are those of `[genome]`.

    Listing may take `share` of the time. If there are too many files for the deadline, `prompt` helps to choose some.
    """
    if (default := find_encoding(settings["encoding"])) is None:
        raise InputError(
            f"genome.encoding is {settings['encoding']!r}, which is not a known encoding:"
            " use a name such as utf-8, shift_jis, gbk or windows-1252"
        )
    listing_deadline = deadline.share(share)
    if at is None and not index.repo.bare:
        listing = shortlist(index, prompt, index.list_disk(listing_deadline), deadline)
        snapshot = index.snapshot_of(listing, listing_deadline)
    else:
        snapshot = index.snapshot(at, listing_deadline)
    declared = read_attributes(index, snapshot, deadline.essential()).encodings
    if default == "utf-8" and not declared:
        return snapshot
    key = (snapshot, default, declared)
    return _WITH_ENCODINGS.get_or_make(
        index.memory, key, lambda: _with_encodings(snapshot, default, declared)
    )


def _with_encodings(snapshot: Snapshot, default: Encoding, declared: Mapping[str, Encoding]) -> Snapshot:
    chosen = ((path, declared.get(path, default)) for path in snapshot.files)
    return replace(snapshot, encodings={path: encoding for path, encoding in chosen if encoding != "utf-8"})
