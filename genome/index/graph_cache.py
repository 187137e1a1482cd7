"""A snapshot's graph: from the cache, built anew, or as much of it as there is time for."""

from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING

from agent_hooks.base.memory import Memo
from agent_hooks.base.repo import Repo
from genome.files.roles import Role
from genome.files.snapshot import Snapshot
from genome.index.graph import Graph, build_graph
from genome.index.index import Index
from genome.parsing.languages import language_of
from replay_corpus.base.deadline import Deadline

if TYPE_CHECKING:
    from genome.index.resolve import Resolver

_RESOLVER: "Memo[Resolver]" = Memo()
_REMEMBERED_CORE = 100
_LOADING_SECONDS = 0.25  # for the whole graph of 100,000 files
_FILES_PER_SECOND = 5000
"""A cautious rate for building a graph under a deadline (benchmarks/map_scale.py)."""


def load_graph(
    index: Index,
    snapshot: Snapshot,
    paths: Mapping[str, Role],
    deadline: Deadline,
    *,
    partial: bool,
    policy: bytes,
) -> tuple[Graph, bool]:
    """The graph of the paths, and whether it is complete and up to date. Give the most important paths first.

    `partial` says that some of the snapshot's files may be missing from `paths`. `policy` is the digest of
    the policy that gave the roles.
    """
    left = deadline.left()
    if not snapshot.complete and left is not None and left < _LOADING_SECONDS:
        return last_core(index, deadline), False
    key = _key(index.repo, live=snapshot.live)
    saved_digest, saved = index.store.load(key, deadline) or (None, ())
    if saved_digest == snapshot.digest + policy:
        return Graph(*saved), True
    affordable = len(paths) if left is None else int(left * _FILES_PER_SECOND)
    partial = partial or affordable < len(paths)
    if not (partial and saved and left is not None):
        graph, complete = _build(index, snapshot, dict(islice(paths.items(), affordable)), deadline)
        if complete and not partial:
            index.store.save(key, (snapshot.digest + policy, tuple(graph)), deadline)
            if snapshot.live:
                index.store.save(f"{key}:top", tuple(_core_of(graph)), deadline)
            return graph, True
        if not saved or left is None:
            return graph, False
    # The most central files change slowly, so the last whole graph beats a part of the present one.
    return Graph(*saved), False


def last_core(index: Index, deadline: Deadline) -> Graph:
    """The most central files of the work tree's last whole graph. It is small, however large the repository."""
    saved = index.store.load(f"{_key(index.repo, live=True)}:top", deadline)
    return Graph(*saved) if saved else Graph({}, [], {})


def _core_of(graph: Graph) -> Graph:
    top = graph.linked[:_REMEMBERED_CORE]
    return Graph(
        {path: graph.centrality[path] for path in top}, top, {path: graph.symbols[path] for path in top}
    )


def _key(repo: Repo, *, live: bool) -> str:
    """One graph is kept for each work tree, and one for commits."""
    return f"centrality:{repo.root if live else ''}:{repo.folder}"


def _build(
    index: Index, snapshot: Snapshot, paths: Mapping[str, Role], deadline: Deadline
) -> tuple[Graph, bool]:
    from genome.index.graph_inputs import read_facts, read_packages
    from genome.index.resolve import Resolver

    own = {path: None for path in paths if paths[path] == "source"}
    code = [
        path for path in paths if paths[path] in ("source", "test", "maybe-vendored") and language_of(path)
    ]
    reading = deadline.share(0.6)
    packages = read_packages(index, snapshot, list(own), reading)
    facts = read_facts(index, snapshot, code, reading)
    read_all = all(path in facts or not snapshot.files[path].blob for path in code)
    resolver = _RESOLVER.get_or_make(index.memory, (set(facts), packages), lambda: Resolver(facts, packages))
    return build_graph(facts, own, resolver, deadline), read_all and not deadline.passed()
