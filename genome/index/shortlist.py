"""Choosing which files to look at, when a repository has too many for the deadline."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from genome.files.scan import DiskListing
from genome.index.graph_cache import last_core
from genome.index.history import read_history
from genome.index.index import Index
from replay_corpus.base.deadline import Deadline

FILES_PER_SECOND = 8000
"""A warm map costs about 60 microseconds a file (benchmarks/map_scale.py), so this leaves time to spare."""
_OVERTIME_SHARE = 0.25  # of FILES_PER_SECOND, for a hook whose deadline has already passed
_MAX_WORDS = 16


def shortlist(index: Index, prompt: str, listing: DiskListing, deadline: Deadline) -> DiskListing:
    """All the paths if there is time. Otherwise the central, matching and recent files, and a sample of the rest."""
    paths, left = listing.paths, deadline.left()
    if left is None or len(paths) <= max(left, 1) * FILES_PER_SECOND:
        return listing
    limit = int(max(left, 1 if left else _OVERTIME_SHARE) * FILES_PER_SECOND)
    commits = read_history(index, listing.head, deadline.share(0.35)).commits
    recent = (path for commit in commits for path in commit.paths)
    matching = islice(_matching(paths, deadline.share(0.15).during(_longest_words(prompt))), limit // 3)
    wanted = chain(last_core(index, deadline).linked, matching, recent, paths[:: len(paths) // limit])
    chosen = list(dict.fromkeys(filter(set(paths).__contains__, wanted)))[:limit]
    return listing._replace(paths=chosen, complete=False)


def _longest_words(prompt: str) -> list[str]:
    found = dict.fromkeys(re.findall(r"\w[\w.-]{2,60}\w", prompt.lower()))
    return sorted(found, key=len, reverse=True)[:_MAX_WORDS]


def _matching(paths: Sequence[str], words: Iterable[str]) -> Iterator[str]:
    """The paths that hold a word, those of the rarest word first."""
    lowered = list(map(str.lower, paths))
    hits = [[path for path, lower in zip(paths, lowered, strict=True) if word in lower] for word in words]
    hits.sort(key=len)
    return chain.from_iterable(hits)
