"""Which commits lie behind a commit, in the order of `git rev-list`.

Neighbouring commits share nearly all of them, so a process remembers each commit's parents and asks git only for
the new ones.
"""

import contextlib
from heapq import heappop, heappush

from genome.files.objects import output
from genome.index.index import Index
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.git import GitError

MAX_COMMITS = 5000

_Parents = dict[str, tuple[int, list[str]]]
"""Each commit's time and parents."""


def list_commits(index: Index, head: str, boundary: bytes, deadline: Deadline) -> tuple[list[str], bool]:
    """The ids of the newest commits but merges, and whether there was time for all. `boundary` is a shallow clone's."""
    repo = index.repo
    last_head, last_boundary, parents = index.memory.get("ancestry", (None, None, {}))
    if last_boundary == boundary and not repo.folder:
        with contextlib.suppress(GitError):  # the last head may have been pruned
            # With room to spare, so that an older head can be walked too.
            limit = [f"^{last_head}"] if parents else [f"--max-count={3 * MAX_COMMITS}"]
            if head not in parents:
                listing, _ = output(
                    repo.root, "rev-list", "--timestamp", "--parents", head, *limit, "--", deadline=deadline
                )
                rows = map(str.split, listing.split("\n")[:-1])
                parents = parents | {id: (int(time), others) for time, id, *others in rows}
            if (ids := _walk(head, parents)) is not None:
                index.memory["ancestry"] = head, boundary, parents
                return ids, True
    index.memory["ancestry"] = head, boundary, {}
    scope = [f":(literal){repo.folder}"] if repo.folder else []
    walk = ("rev-list", "--no-merges", f"--max-count={MAX_COMMITS}", head, "--", *scope)
    listing, finished = output(repo.root, *walk, deadline=deadline)
    return listing.split("\n")[:-1], finished


def _walk(head: str, parents: _Parents) -> list[str] | None:
    """As git does: the newest waiting commit comes next, and of equals the one found first. None at an unknown one."""
    ids: list[str] = []
    seen = {head}
    try:
        waiting = [(-parents[head][0], 0, head)]
        while waiting and len(ids) < MAX_COMMITS:
            id = heappop(waiting)[2]
            if len(parents[id][1]) < 2:
                ids.append(id)
            for parent in parents[id][1]:
                if parent not in seen:
                    seen.add(parent)
                    heappush(waiting, (-parents[parent][0], len(seen), parent))
    except KeyError:
        return None
    return ids
