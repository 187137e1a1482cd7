"""Commits standing in for sessions, for a repository with too few sessions."""

import os
import re
from datetime import UTC, datetime

from agent_hooks.base.repo import Repo
from replay_corpus import Session, ToolCall, Turn
from replay_corpus.base import git
from replay_corpus.base.git import BOT_AUTHOR

DEFAULT_COMMITS = 100
# A larger commit is a reformat, an import or a release, and not one task.
_MAX_FILES = 15
_SCAN_FACTOR = 20


def commit_sessions(repo: Repo, count: int, since: datetime | None) -> list[Session]:
    """The last `count` small commits by people, oldest first. They get no prompt: a subject gives the answer."""
    if not git.is_repository(repo.root) or not git.find_commit(repo.root, "HEAD"):
        return []
    log = git.run(
        repo.root,
        *("log", "--no-merges", "--no-renames", "--name-only", "-z", "--format=%x00%x00%H %ct %P%x09%an"),
        f"--max-count={min(count * _SCAN_FACTOR, 2**31 - 1)}",
        *("HEAD", "--", *([f":(literal){repo.folder}"] if repo.folder else [])),
    )
    sessions = []
    for record in re.split(rb"\0{2,}", log):
        header, *paths = os.fsdecode(record).replace("\0\n", "\0", 1).rstrip("\0").split("\0")
        ids, _, author = header.partition("\t")
        if len(ids.split()) != 3 or not 0 < len(paths) <= _MAX_FILES or BOT_AUTHOR.search(author):
            continue
        commit, seconds, parent = ids.split()
        started = datetime.fromtimestamp(int(seconds), UTC)
        if since is None or started >= since:
            turn = Turn(calls=(ToolCall(id=commit, name="commit", edits=tuple(paths)),))
            sessions.append(
                Session(id=commit, log="", host="git", started=started, base_commit=parent, turns=(turn,))
            )
    return sessions[:count][::-1]
