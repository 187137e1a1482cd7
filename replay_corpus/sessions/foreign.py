"""Finding other repositories' sessions in a folder of mixed logs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from replay_corpus.repository import Repository
from replay_corpus.sessions.roots import folder_name, is_distinctive, relative

# Checked with benchmarks/corpus_pooling.py.
MIN_FILES = 3
"""Fewer files say nothing about a folder."""
MIN_OWN_SHARE = 0.5
MAX_FOREIGN_SHARE = 0.2


class Evidence(NamedTuple):
    """The signs of which repository a session worked in."""

    roots: list[str]
    opened: list[str]
    certain: bool
    """It recorded one of this repository's commits, or ran in one of its checkouts."""


def foreign(sessions: Sequence[Evidence], repository: Repository, since: float) -> list[bool]:
    """For each session, whether it worked in a folder whose files this repository has not had since then.

    If no session is plainly this repository's, none is foreign: the user named those logs on purpose.
    """
    names = [_distinctive_files(session) for session in sessions]
    verdicts = _judge(sessions, names, repository.files, repository.names)
    if any(verdicts):  # the history is read only now, since that is slow
        verdicts = _judge(
            sessions, names, repository.files | repository.changed_since(since), repository.names
        )
    return verdicts


def _distinctive_files(session: Evidence) -> set[str]:
    return {
        name for path in session.opened if (name := relative(path, session.roots)) and is_distinctive(name)
    }


def _judge(
    sessions: Sequence[Evidence], names: list[set[str]], files: frozenset[str], own_names: set[str]
) -> list[bool]:
    def is_own(opened: set[str], least: int) -> bool:
        return len(opened & files) >= max(least, MIN_OWN_SHARE * len(opened))

    def is_foreign(opened: set[str]) -> bool:
        return len(opened) >= MIN_FILES and len(opened & files) < MAX_FOREIGN_SHARE * len(opened)

    if not any(session.certain or is_own(opened, 1) for session, opened in zip(sessions, names, strict=True)):
        return [False] * len(sessions)
    by_folder: dict[str, set[str]] = defaultdict(set)
    own_names = set(own_names)
    for session, opened in zip(sessions, names, strict=True):
        for name in map(folder_name, session.roots):
            by_folder[name] |= opened
            if session.certain or is_own(opened, MIN_FILES):
                own_names.add(name)
    return [
        not (session.certain or is_own(opened, MIN_FILES))
        and own_names.isdisjoint(map(folder_name, session.roots))
        and is_foreign(opened.union(*(by_folder[folder_name(root)] for root in session.roots)))
        for session, opened in zip(sessions, names, strict=True)
    ]
