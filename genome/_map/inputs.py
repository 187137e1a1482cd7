"""Loading what the ranking needs. The cheapest and strongest signals come first, in case time runs out."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from agent_hooks._base.deadline import NEVER, Deadline
from genome._files.objects import File
from genome._files.roles import COPIED, Role
from genome._files.snapshot import Snapshot
from genome._index.content import read_words
from genome._index.graph import Graph
from genome._index.graph_cache import load_graph
from genome._index.history import Commit, History, read_history
from genome._index.index import Index
from genome._index.policy import FilePolicy, load_policy
from genome._index.words import Word
from genome._map import signals
from genome._map.blend import best_first, prior_scores, with_kinds
from genome._map.prompt import naming_text

_MEMORY_KEY = "map.inputs"


class Inputs(NamedTuple):
    """All that is known of a snapshot before the prompt is."""

    snapshot: Snapshot
    files: Mapping[str, File]
    """The snapshot's files, without those that the user's settings ignore."""
    history: History
    commits: Sequence[Commit]
    """The history's commits, after one that stands for any uncommitted changes."""
    churn: signals.Signal
    roles: Mapping[str, Role]
    prior: Mapping[str, float]
    """The score with no prompt of each file that can be listed, sorted by path."""
    copied: set[str]
    """The vendored, generated and minified files."""
    path_words: Mapping[str, tuple[Word, ...]]
    file_words: Mapping[str, bytes]
    """As `words.pack` gives them."""
    graph: Graph
    complete: bool
    """False if the deadline cut any step short."""


def load_inputs(
    index: Index,
    snapshot: Snapshot,
    settings: Mapping[str, Any],
    prompt: str = "",
    deadline: Deadline = NEVER,
) -> Inputs:
    """Sees nothing later than the snapshot. `settings` are those of `[genome]`.

    The prompt only says which files to read first. Whole inputs are kept in memory until something changes.
    """
    history = read_history(index, snapshot.commit, deadline.share(0.4))
    policy = load_policy(index, snapshot, settings, deadline)
    key = (snapshot.digest, snapshot.commit, snapshot.live, snapshot.uncommitted, history, policy.digest)
    kept: tuple[object, Inputs] | None = index.memory.get(_MEMORY_KEY)
    if kept and kept[0] == key and snapshot.complete:
        return kept[1]
    inputs = _load(index, snapshot, history, policy, prompt, deadline)
    if inputs.complete:
        index.memory[_MEMORY_KEY] = (key, inputs)
    return inputs


def _load(
    index: Index, whole: Snapshot, history: History, policy: FilePolicy, prompt: str, deadline: Deadline
) -> Inputs:
    snapshot = whole.without(policy.ignored) if policy.ignored else whole
    files = snapshot.files
    commits = [Commit.of(whole.uncommitted), *history.commits] if whole.uncommitted else history.commits
    churn = signals.churn(commits, files)
    prior = prior_scores(files, churn)
    named = () if deadline.left() is None else sorted(signals.named(files, naming_text(prompt, files)))
    roles = {path: role for path in (*named, *best_first(prior)) if (role := policy.roles.get(path))}
    copied = {path for path, role in roles.items() if role in COPIED}
    reading = deadline.share(0.5)
    file_words, unwritten = read_words(
        index, snapshot, [path for path in roles if path not in copied], policy.included, reading
    )
    read_all = snapshot.complete and not reading.passed()
    copied.update(unwritten)
    written = {path: role for path, role in roles.items() if path not in copied}
    graph, is_whole = load_graph(
        index, snapshot, written, deadline.share(0.85), partial=not read_all, policy=policy.digest
    )
    listed = {path: prior[path] for path in sorted(roles) if unwritten.get(path) != "binary"}
    return Inputs(
        snapshot=whole,
        files=files,
        history=history,
        commits=commits,
        churn=churn,
        roles=roles,
        prior=with_kinds(listed, roles),
        copied=copied,
        path_words={path: policy.words[path] for path in roles},
        file_words=file_words,
        graph=graph,
        complete=read_all and history.complete and is_whole and policy.complete,
    )
