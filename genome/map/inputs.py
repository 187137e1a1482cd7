"""Loading what the ranking needs. The cheapest and strongest signals come first, in case time runs out."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from agent_hooks.base.memory import Memo
from genome.files.objects import File
from genome.files.roles import COPIED, Role
from genome.files.snapshot import Snapshot
from genome.index.content import read_words
from genome.index.graph import Graph
from genome.index.graph_cache import load_graph
from genome.index.history import Commit, History, read_history
from genome.index.index import Index
from genome.index.policy import FilePolicy, load_policy
from genome.index.words import Word
from genome.map import blend, signals
from genome.map.prompt import naming_text
from replay_corpus.base.deadline import NEVER, Deadline
from replay_corpus.base.store import code_version

_MAX_STORED_FILES = 20_000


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


_LAST_LOADED = Memo[Inputs]()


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
    key = (snapshot.digest, snapshot.commit, snapshot.live, snapshot.uncommitted, policy.digest, history)
    if snapshot.complete and (kept := _LAST_LOADED.get(index.memory, key)):
        return kept
    counted = snapshot.without(policy.ignored) if policy.ignored else snapshot
    commits = [Commit.of(snapshot.uncommitted), *history.commits] if snapshot.uncommitted else history.commits
    # A new process on an unchanged work tree, such as a subagent's hook, finds all of this in one value.
    # Without it, benchmarks/map_speed.py shows a warm map of a large repository taking over a tenth longer.
    name = f"map.inputs:{index.repo.root}:{index.repo.folder}"
    read_all = snapshot.complete
    is_whole = read_all and history.complete and policy.complete
    is_stored = is_whole and snapshot.live and len(snapshot.files) <= _MAX_STORED_FILES
    stamp = (*key[:-1], len(history.commits), history.shallow, tuple(blend.WEIGHTS), _code_version())
    saved_stamp, saved = (is_stored and index.store.load(name, deadline)) or (None, ())
    if saved_stamp == stamp:
        facts = _FileFacts(*saved)
    else:
        reading = deadline.share(0.5)
        facts = _read_files(index, counted, commits, policy, prompt, reading)
        read_all &= not reading.passed()
        if is_stored and read_all:
            index.store.save(name, (stamp, tuple(facts)), deadline)
    written = {path: role for path, role in facts.roles.items() if path not in facts.copied}
    graph, has_graph = load_graph(
        index, counted, written, deadline.share(0.85), partial=not read_all, policy=policy.digest
    )
    inputs = Inputs(
        snapshot=snapshot,
        files=counted.files,
        history=history,
        commits=commits,
        path_words={path: policy.words[path] for path in facts.roles},
        graph=graph,
        complete=is_whole and read_all and has_graph,
        **facts._asdict(),
    )
    if inputs.complete:
        _LAST_LOADED.put(index.memory, key, inputs)
    return inputs


class _FileFacts(NamedTuple):
    """The fields of `Inputs` that take a pass over every file."""

    churn: signals.Signal
    roles: dict[str, Role]
    prior: dict[str, float]
    copied: set[str]
    file_words: dict[str, bytes]


def _read_files(
    index: Index,
    snapshot: Snapshot,
    commits: Sequence[Commit],
    policy: FilePolicy,
    prompt: str,
    deadline: Deadline,
) -> _FileFacts:
    files = snapshot.files
    churn = signals.churn(commits, files)
    terms = blend.file_terms(files, policy.roles, churn)
    prior = blend.add_terms(dict.fromkeys(files, 0.0), terms)
    named = () if deadline.left() is None else sorted(signals.named(files, naming_text(prompt, files)))
    roles = {path: role for path in (*named, *blend.best_first(prior)) if (role := policy.roles.get(path))}
    copied = {path for path, role in roles.items() if role in COPIED}
    wanted = [path for path in roles if path not in copied]
    file_words, unwritten = read_words(index, snapshot, wanted, policy.included, deadline)
    listed = {path: prior[path] for path in sorted(roles) if unwritten.get(path) != "binary"}
    return _FileFacts(churn, roles, listed, copied.union(unwritten), file_words)


@cache
def _code_version() -> str:
    return code_version(Path(__file__).parent)
