"""Which files the others depend on: PageRank over imports, and over the names that those imports bring into view."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from operator import itemgetter, mul
from typing import TYPE_CHECKING, NamedTuple

from genome.parsing.languages import source_language
from replay_corpus.base.deadline import NEVER, Deadline

if TYPE_CHECKING:  # a warm map only loads a graph
    from genome.index.graph_inputs import Facts
    from genome.index.resolve import Resolver

MAX_SYMBOLS = 10
_DAMPING = 0.85
_ROUNDS = 30
_MAX_DEFINERS = 20  # a name that more files define, such as `main`, says nothing about any of them
_MAX_UNSEEN_DEFINERS = 3


class Graph(NamedTuple):
    centrality: dict[str, float]
    """From 0 to 1."""
    linked: list[str]
    """The files that some other file uses, the most central first."""
    symbols: dict[str, str]
    """Each file's names, joined by spaces, the most used first."""


def build_graph(
    facts: Mapping[str, "Facts"], own: Collection[str], resolver: "Resolver", deadline: Deadline = NEVER
) -> Graph:
    """Edges go from any file in `facts` to the project's `own` source, so only that can be central."""
    paths = sorted(facts)
    linker = _Linker(facts, [path for path in paths if path in own], resolver)
    edges = {path: linker.edges(path) for path in deadline.share(0.6).during(paths)}
    rank = _pagerank(paths, edges, deadline)
    best = max(rank.values(), default=1)
    centrality = {path: round(value / best, 9) for path, value in rank.items()}
    linked = {target for targets in edges.values() for target in targets}
    symbols = {path: _key_symbols(facts[path], linker.uses.get(path, {})) for path in deadline.during(facts)}
    return Graph(centrality, sorted(linked, key=lambda path: (-centrality[path], path)), symbols)


class _Linker:
    def __init__(self, facts: Mapping[str, "Facts"], own: Sequence[str], resolver: "Resolver") -> None:
        self.uses: dict[str, Counter[str]] = defaultdict(Counter)
        """For each file, how many others use each of its names."""
        self._facts = facts
        self._own = set(own)
        self._folder_of = {path: path.rpartition("/")[0] for path in own}
        self._resolver = resolver
        self._definers: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for path in own:
            definers, known = self._definers[source_language(path).family], facts[path]
            names = f"{known.types} {known.functions} {known.variables}"
            # Elixir's `App.Store` is also used as `Store`.
            for name in dict.fromkeys(
                [*names.split(), *(name.rpartition(".")[2] for name in known.types.split())]
            ):
                definers[name].append(path)

    def edges(self, path: str) -> dict[str, float]:
        """How much the file depends on each other file."""
        language, known = source_language(path), self._facts[path]
        imported = {self._resolver.resolve(path, language, specifier) or "" for specifier in known.imports}
        weights = dict.fromkeys(sorted(imported & self._own), 1.0)
        folders = {target[:-1] for target in imported if target.endswith("/")}
        if language.sees != "imports":
            folders.add(path.rpartition("/")[0])
        # A package's index file re-exports what is defined below it.
        indexes = language.indexes.split()
        trees = tuple(
            each[: each.rfind("/") + 1]
            for each in imported
            if each.rpartition("/")[2].partition(".")[0] in indexes
        )
        definers = self._definers[language.family]
        for name in filter(definers.__contains__, known.uses.split()):
            candidates = definers[name]
            if len(candidates) > _MAX_DEFINERS or path in candidates:
                continue
            seen: Sequence[str] = ()
            if folders or not imported.isdisjoint(candidates):
                seen = [each for each in candidates if each in imported or self._folder_of[each] in folders]
            if not seen and len(candidates) <= _MAX_UNSEEN_DEFINERS and name[0].isupper():
                anywhere = language.sees == "types" or (
                    len(candidates) == 1 and candidates[0].startswith(trees)
                )
                seen = candidates if anywhere else ()
            for target in seen:
                weights[target] = weights.get(target, 0) + 1 / len(seen)
                self.uses[target][name] += 1
        weights.pop(path, None)
        return {target: math.sqrt(weight) for target, weight in weights.items()}


def _pagerank(
    paths: Sequence[str], edges: Mapping[str, Mapping[str, float]], deadline: Deadline
) -> dict[str, float]:
    """Left unnormalised: spreading a dead end's rank over every file would only scale the result."""
    number = {path: position for position, path in enumerate(paths)}
    incoming: dict[int, tuple[list[int], list[float]]] = defaultdict(lambda: ([], []))
    for source, targets in edges.items():
        total = sum(targets.values())
        for target, weight in targets.items():
            sources, shares = incoming[number[target]]
            sources.append(number[source])
            shares.append(_DAMPING * weight / total)
    # The extra 0 makes each result a tuple, and `map` stops before it.
    links = [(position, itemgetter(*sources, 0), shares) for position, (sources, shares) in incoming.items()]
    rank = [1.0] * len(paths)
    for _ in deadline.share(0.7).during(range(_ROUNDS)):
        last = rank.copy()
        for position, ranks_in, shares in links:
            rank[position] = 1 + sum(map(mul, ranks_in(last), shares))
    return dict(zip(paths, rank, strict=True))


def _key_symbols(facts: "Facts", uses: Mapping[str, int]) -> str:
    types = facts.types.split()
    used_variables = [name for name in facts.variables.split() if name in uses]
    names = sorted([*types, *facts.functions.split(), *used_variables], key=lambda name: -uses.get(name, 0))
    return " ".join(
        list(dict.fromkeys([*names, *facts.members.split(), *facts.variables.split()]))[:MAX_SYMBOLS]
    )
