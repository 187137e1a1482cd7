"""The commit that each session started from."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from replay_corpus.paths import below
from replay_corpus.repository import CODE_REFS, Repository
from replay_corpus.sessions.parse import Draft
from replay_corpus.sources.entire import TRAILER, Checkpoints

_REFLOG_ENTRY = re.compile(r"^(\w+) (\d+) .*@\{(\d+)\}$", re.MULTILINE)


class Bases:
    """Finds the base commits of many sessions with one walk over the history."""

    def __init__(self, repository: Repository, checkpoints: Checkpoints, drafts: Sequence[Draft]) -> None:
        self._repository = repository
        self._checkpoints = checkpoints
        self._named = repository.commits(name for draft in drafts for name in (draft.commit, draft.committed))
        starts = [d.started.timestamp() for d in drafts if d.started and d.commit not in self._named]
        self._since = max(int(min(starts, default=0)), 0)
        self._reflogs: dict[tuple[str, str], list[tuple[str, int, int]]] = {}

    def recorded(self, commit: str) -> bool:
        """Whether a commit that one of the logs names is in this repository."""
        return commit in self._named

    def find(self, draft: Draft) -> str | None:
        if draft.commit in self._named:
            return self._named[draft.commit]
        if draft.started is None or not self._repository.listed_refs:
            return None
        start = draft.started.timestamp()
        earlier = (self._last_before(tip, start) for tip in self._tips(draft))
        return self._from_reflog(draft, start) or next(filter(None, earlier), None)

    def _tips(self, draft: Draft) -> Iterator[str]:
        """Commits whose first parents lead back to the base, best first."""
        if checkpoints := self._checkpoints.of_session(draft.id):
            linked = [commit for checkpoint in checkpoints for commit in self._history[1].get(checkpoint, ())]
            if linked:
                yield min(linked)[1]
        if draft.committed in self._named:
            yield self._named[draft.committed]
        if tip := self._repository.branch_tip(draft.branch):
            yield tip
        yield from self._repository.default_tips

    def _last_before(self, commit: str, start: float) -> str | None:
        commits = self._history[0]
        while commit:
            if commit not in commits:
                # It is older than every session, or else no ref leads to it any more.
                options = ("--max-count=100", "--first-parent", "--timestamp", "--parents")
                for line in self._repository.git("rev-list", *options, commit, "--").splitlines():
                    made, id, *parents = line.split()
                    commits[id] = (int(made), parents[0] if parents else "")
                if commit not in commits:
                    return None
            time, parent = commits[commit]
            if time <= start:
                return commit
            commit = parent
        return None

    @cached_property
    def _history(self) -> tuple[dict[str, tuple[int, str]], dict[str, list[tuple[int, str]]]]:
        """Each commit's time and first parent, and the commits that name each of Entire's checkpoints."""
        listed = self._repository.git(
            "log",
            "-z",
            f"--max-age={self._since}",
            "--format=%H %ct %P%n" + ("%B" if self._checkpoints else ""),
            *CODE_REFS,
        )
        commits, linked = {}, defaultdict(list)
        for entry in filter(None, listed.split("\0")):
            header, _, message = entry.partition("\n")
            id, time, parent, *_ = header.split(" ")
            commits[id] = (int(time or 0), parent)
            for checkpoint in TRAILER.findall(message):
                linked[checkpoint].append((commits[id][0], id))
        return commits, linked

    def _from_reflog(self, draft: Draft, start: float) -> str | None:
        """The commit that the reflog gives for the session's start, if the session ran in this clone."""
        repository = self._repository
        here = [
            checkout
            for checkout, root in zip(repository.checkouts, repository.roots, strict=False)
            if draft.folders and below(draft.folders[0], root) is not None
        ]
        if not here or draft.branch.startswith("entire/"):
            return None
        checkout = max(here, key=lambda path: len(path.parts))
        branch = f"refs/heads/{draft.branch}"
        if branch not in repository.refs and "worktrees/" in draft.folders[0].removeprefix(str(checkout)):
            return None  # a deleted worktree, of which the main checkout's HEAD says nothing
        key = (str(checkout), branch if branch in repository.refs else "HEAD")
        if key not in self._reflogs:
            listed = Repository(checkout).git("log", "-g", "--date=unix", "--format=%H %ct %gd", key[1], "--")
            self._reflogs[key] = [
                (id, int(made), int(moved)) for id, made, moved in _REFLOG_ENTRY.findall(listed)
            ]
        return next((id for id, made, moved in self._reflogs[key] if max(made, moved) <= start), None)
