"""Ranking a snapshot's files for a prompt. The cheapest and strongest signals come first, in case time runs out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from genome._files.listing import ignore_rule
from genome._files.roles import COPIED
from genome._files.snapshot import Snapshot
from genome._index.content import declared_copied, match_content
from genome._index.graph_cache import load_graph
from genome._index.history import Commit, History, read_history
from genome._index.index import Index
from genome._index.survey import survey
from genome._index.words import words
from genome._map import signals as _signals
from genome._map.blend import CORE_FILES, Signals, best_first, blend, by_kind, standing, with_core

MAX_PROMPT_CHARS = 100_000
"""The rest of a longer prompt is not matched."""
_FEW_COMMITS = 10
# Names that a language gives to every file or class, and that so say nothing of this one.
_BOILERPLATE = re.compile(r"__\w+__|constructor|prototype|tests|[eE]quals|[tT]oString|hashCode|GetHashCode")


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """Every file but the binary ones."""

    snapshot: Snapshot
    history: History
    signals: Signals
    scores: dict[str, float]
    """The blend, on a logarithmic scale."""
    order: list[str]
    """By score, with the core lifted to its places."""
    core: list[str]
    complete: bool
    """False if the deadline cut any step short."""
    _symbols: dict[str, str]

    def symbols(self, path: str) -> list[str]:
        """The file's key names, the most used first."""
        return [name for name in self._symbols.get(path, "").split() if not _BOILERPLATE.fullmatch(name)]

    def scores_by(self, signal: str) -> dict[str, float]:
        """The scores that `blend`, `churn`, `raw churn`, `centrality` or `size` gives, in its order."""
        if signal == "blend":
            return {path: self.scores[path] for path in self.order}
        values: Mapping[str, float]
        if signal == "size" or (signal == "churn" and not self.signals.churn):
            values = {path: file.size for path, file in self.snapshot.files.items()}
        elif signal == "raw churn":
            values = _signals.raw_churn(self.history.commits)
        else:
            values = getattr(self.signals, signal)
        scores = {path: float(values.get(path, 0)) for path in sorted(self.scores)}
        return {path: scores[path] for path in best_first(scores)}

    @property
    def notes(self) -> list[str]:
        """What the ranking had to do without."""
        count = sum(1 for _, _, size, _, _ in self.history.commits if size)
        notes = []
        if self.history.complete and (self.history.shallow or count < _FEW_COMMITS):
            cause = "This is a shallow clone, with" if self.history.shallow else "There is"
            amount = (
                "no history, so file size stands in for it"
                if not count
                else "only part of the history"
                if count >= _FEW_COMMITS
                else "little history, so file size counts for more"
            )
            notes.append(f"{cause} {amount}.")
        if not self.complete:
            notes.append("Not every file was looked at, so the ranking is rough.")
        return notes


def rank_files(index: Index, snapshot: Snapshot, prompt: str = "", ignore: Sequence[str] = ()) -> Ranking:
    """Sees nothing later than the snapshot. `ignore` holds `.gitignore` patterns."""
    prompt = prompt[:MAX_PROMPT_CHARS]
    query = frozenset(words(prompt))
    history = read_history(index, snapshot.commit, index.deadline.share(0.4))
    commits = [*_work_in_hand(snapshot), *history.commits]
    whole, snapshot = snapshot, _without(snapshot, ignore)
    churn = _signals.churn(commits, snapshot.files)
    named = _signals.named(snapshot.files, prompt)
    scores = standing(snapshot.files, churn)
    wanted = dict.fromkeys([*sorted(named), *best_first(scores)])
    traits = survey(index, snapshot)
    roles = {path: role for path in wanted if (role := traits[path][0])}
    copied = {path for path, kind in roles.items() if kind in COPIED} | declared_copied(
        index, snapshot, roles
    )
    messages = _signals.messages(commits, snapshot.files, query) if query else {}
    matching = index.within(0.5)
    path_match = _signals.word_match({path: traits[path][1] for path in roles}, query) if query else {}
    content = match_content(matching, snapshot, [path for path in roles if path not in copied], query)
    matched_all = not matching.deadline.passed()
    copied.update(content.unwritten)
    written = {path: kind for path, kind in roles.items() if path not in copied}
    graph, is_whole = load_graph(
        index.within(0.85), snapshot, written, partial=not (snapshot.complete and matched_all)
    )
    core = list(islice(filter(written.__contains__, graph.linked), CORE_FILES))
    named = _signals.defining(graph.symbols, prompt) | named
    signals = Signals(churn, messages, path_match, content.match, named, graph.centrality)
    listed = {
        path: by_kind(scores[path], path, roles[path])
        for path in sorted(roles)
        if content.unwritten.get(path) != "binary"
    }
    scores = blend(listed, signals, copied)
    return Ranking(
        snapshot=whole,
        history=history,
        signals=signals,
        scores=scores,
        order=with_core(best_first(scores), core),
        core=core,
        complete=snapshot.complete and history.complete and matched_all and is_whole,
        _symbols=graph.symbols,
    )


def _work_in_hand(snapshot: Snapshot) -> list[Commit]:
    """Uncommitted changes count as the newest commit."""
    paths = tuple(snapshot.uncommitted)
    return [((), False, len(paths), paths, ())] if paths else []


def _without(snapshot: Snapshot, patterns: Sequence[str]) -> Snapshot:
    if not patterns:
        return snapshot
    ignores = ignore_rule(map(str, patterns))
    return replace(snapshot, files={path: file for path, file in snapshot.files.items() if not ignores(path)})
