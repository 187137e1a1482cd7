"""Ranking files for a prompt. It takes values, and touches no git, cache or clock."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import islice

from genome.files.snapshot import Snapshot
from genome.index.bm25 import bm25, bm25_of_words, rarities
from genome.index.words import Word, look_up, words
from genome.map import signals
from genome.map.blend import (
    CORE_FILES,
    Signals,
    Terms,
    add_terms,
    best_first,
    by_churn,
    prompt_terms,
    with_core,
)
from genome.map.inputs import Inputs
from genome.map.likeliest import (
    LIKELIEST_FILES,
    is_boilerplate,
    is_ide_project,
    kept_by_tools,
    unrelated_pages,
)
from genome.map.prompt import naming_text, ranking_text

_FEW_COMMITS = 10
_CANDIDATES = 40
# The candidates are all busy files, so among them the prompt counts for more. Chosen on the sessions of
# benchmarks/map_weights.py.
_PRIOR_SHARE = 0.7
# With no prompt, the next change may as well be an upgrade, so these generated files keep the place of their churn.
_LOCK_FILE = r"(?:\.lock|-lock\.\w+|\bgo\.sum|\brequirements[\w/-]*\.txt)$"
# Names that a language gives to every file or class, and that so say nothing of this one.
_BOILERPLATE = re.compile(r"__\w+__|constructor|prototype|tests|[eE]quals|[tT]oString|hashCode|GetHashCode")


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking:
    """Every file but the binary ones."""

    inputs: Inputs
    signals: Signals
    terms: Terms
    """What the prompt adds to the scores."""
    rarity: Mapping[Word, float]
    """The inverse document frequency of each word of the prompt that some file has."""
    scores: dict[str, float]
    """The blend, on a logarithmic scale."""
    sunk: Collection[str]
    """The vendored and generated files that rank last unless the prompt names them."""
    by_score: list[str]
    """The likeliest files, and then the others by score."""
    order: list[str]
    """The same, with the central files lifted to their places."""
    core: list[str]
    """The most central files."""

    @property
    def snapshot(self) -> Snapshot:
        return self.inputs.snapshot

    @property
    def complete(self) -> bool:
        """False if the deadline cut any step of the loading short."""
        return self.inputs.complete

    def symbols(self, path: str) -> list[str]:
        """The file's key names, the most used first."""
        names = self.inputs.graph.symbols.get(path, "").split()
        return [name for name in names if not _BOILERPLATE.fullmatch(name)]

    def scores_by(self, signal: str) -> dict[str, float]:
        """The scores that `blend`, `churn`, `raw churn`, `centrality` or `size` gives, in its order."""
        if signal == "blend":
            return {path: self.scores[path] for path in self.order}
        values: Mapping[str, float]
        if signal == "size" or (signal == "churn" and not self.inputs.churn):
            values = {path: file.size for path, file in self.snapshot.files.items()}
        elif signal == "raw churn":
            values = signals.raw_churn(self.inputs.history.commits)
        else:
            values = self.inputs.churn if signal == "churn" else self.inputs.graph.centrality
        scores = {path: float(values.get(path, 0)) for path in sorted(self.scores)}
        return {path: scores[path] for path in best_first(scores)}

    @property
    def notes(self) -> list[str]:
        """What the ranking had to do without."""
        history = self.inputs.history
        count = sum(1 for commit in history.commits if commit.size)
        notes = []
        if history.complete and (history.shallow or count < _FEW_COMMITS):
            cause = "This is a shallow clone, with" if history.shallow else "There is"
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


def rank_files(inputs: Inputs, prompt: str = "") -> Ranking:
    text = ranking_text(prompt)
    query = frozenset(words(text))
    names = naming_text(prompt, inputs.files)
    found = {path: look_up(packed, query) for path, packed in inputs.file_words.items()} if query else {}
    matches = Signals(
        messages=signals.messages(inputs.commits, inputs.files, query) if query else {},
        path=bm25_of_words(inputs.path_words, query) if query else {},
        content=bm25(found),
        named=signals.defining(inputs.graph.symbols, names) | signals.named(inputs.files, names),
    )
    if any(matches):
        prior, sunk = inputs.prior, inputs.copied
    else:
        prior = by_churn(inputs.prior, inputs.churn)
        sunk = {path for path in inputs.copied if path not in inputs.churn or not re.search(_LOCK_FILE, path)}
    terms = prompt_terms(matches, sunk)
    scores = add_terms(prior, terms)
    order = best_first(scores)
    likeliest = _likeliest(inputs, order, prior, terms, text)
    by_score = likeliest + [path for path in order if path not in likeliest]
    own = (path for path in inputs.graph.linked if path in inputs.roles and path not in inputs.copied)
    core = list(islice(own, CORE_FILES))
    return Ranking(
        inputs=inputs,
        signals=matches,
        terms=terms,
        rarity=rarities(found),
        scores=scores,
        sunk=sunk,
        by_score=by_score,
        order=with_core(by_score, core),
        core=core,
    )


def _likeliest(
    inputs: Inputs, order: list[str], prior: Mapping[str, float], terms: Terms, prompt: str
) -> list[str]:
    """A file that tools keep up to date gets no credit for its history here, so only the prompt can put it first."""
    named = terms["named"]

    def may_lead(path: str) -> bool:
        return path in named or not (path in inputs.copied or is_boilerplate(path) or is_ide_project(path))

    priors = {path: _PRIOR_SHARE * prior[path] for path in islice(filter(may_lead, order), _CANDIDATES)}
    unnamed = priors.keys() - named.keys()
    without_history = dict.fromkeys(
        kept_by_tools(unnamed, inputs.commits), min(priors.values(), default=0) - 1
    )
    scores = add_terms(priors, terms) | add_terms(without_history, terms | {"messages": {}})
    pages = unrelated_pages(unnamed, inputs.commits, prompt)
    return sorted(best_first(scores), key=pages.__contains__)[:LIKELIEST_FILES]
