"""The repository map, from settings and a prompt. The hook, the tool, the command and the trial all come here."""

import marshal
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from agent_hooks._base.deadline import NEVER, Deadline
from agent_hooks.plugin import Runtime
from genome._files.listing import Disk
from genome._files.notebook import is_notebook
from genome._files.text import read_text
from genome._index.index import Index, open_index
from genome._index.shortlist import shortlist
from genome._map import brief
from genome._map.inputs import load_inputs
from genome._map.locations import Location, best_line, named_definitions
from genome._map.prompt import naming_text
from genome._map.ranking import Ranking, rank_files
from genome._map.text import is_listable, lay_out

_LISTING_SHARE = 0.6
_MAX_SYMBOL_CHARS = 60
_BASES = {
    "blend": "Files that changed lately or match the request come first",
    "churn": "Ranked by recent changes alone",
    "centrality": "Ranked by centrality alone",
    "size": "Ranked by size alone",
}


class RepoMap(NamedTuple):
    text: str
    shown: list[str]
    """The paths that the text lists, best first."""
    ranking: Ranking


def rank_repository(
    index: Index,
    settings: Mapping[str, Any],
    prompt: str = "",
    at: str | None = None,
    deadline: Deadline = NEVER,
) -> Ranking:
    """Load the revision `at`, or else what is on disk, by the deadline, and then rank its files."""

    def narrow(head: str | None, paths: Sequence[str], _: Deadline) -> Sequence[str]:
        return shortlist(index, naming_text(prompt), head, paths, deadline)

    snapshot = index.snapshot(at, narrow, deadline.share(_LISTING_SHARE))
    return rank_files(load_inputs(index, snapshot, settings, prompt, deadline), prompt)


def full_map(ranking: Ranking, settings: Mapping[str, Any]) -> RepoMap:
    """The map of `agent-hooks map` and of the `repo_map` tool."""
    rank = settings["rank"]
    central = ", and the most imported files are included" if rank == "blend" and ranking.core else ""
    remarks = [*ranking.notes, f"{_BASES[rank]}{central}.", "Key symbols follow a colon."]
    best = _best(ranking, ranking.scores_by(rank), settings["top"])
    page = lay_out(best, ranking.symbols, ranking.core, remarks, settings["max_chars"])
    return RepoMap(page.text, page.shown, ranking)


def brief_map(
    runtime: Runtime, ranking: Ranking, deadline: Deadline = NEVER, max_chars: int | None = None
) -> RepoMap:
    """The map that the hook sends unasked. `max_chars` acts as if the user had set that size."""
    settings, index = runtime.settings("genome"), open_index(runtime.repo, runtime.cache_dir)
    sized = max_chars or runtime.is_set("genome", "top") or runtime.is_set("genome", "max_chars")
    top = settings["top"] if sized else min(settings["top"], brief.default_files(ranking))
    order = _best(ranking, filter(is_listable, brief.brief_order(ranking, settings["rank"])), top)
    likeliest = list(islice(order, brief.LIKELIEST_FILES))
    locations = _locations(index, ranking, likeliest, deadline)
    max_chars = max_chars or (settings["max_chars"] if sized else brief.MAX_CHARS)
    page = brief.write_brief(chain(likeliest, order), locations, max_chars, complete=ranking.complete)
    return RepoMap(page.text, page.shown, ranking)


def _best(ranking: Ranking, order: Iterable[str], top: int) -> Iterator[str]:
    snapshot = ranking.snapshot
    if snapshot.live and not snapshot.complete:  # some paths are only known to git's index
        order = filter(Disk(snapshot.repo.root).stat, order)
    return islice(order, min(top, len(ranking.scores)))


def _locations(
    index: Index, ranking: Ranking, paths: Sequence[str], deadline: Deadline
) -> dict[str, list[Location]]:
    """What matches the prompt in each file. With no prompt, its key symbols."""
    paths = [
        path for path in paths if not is_notebook(path)
    ]  # the lines of its JSON mean nothing to a reader
    definitions = _definitions(index, ranking, paths, deadline)
    limit = brief.SYMBOLS_PER_FILE
    found = {path: named_definitions(definitions.get(path, ()), ranking.rarity, limit) for path in paths}
    unmatched = [path for path in paths if not found[path] and path in ranking.signals.content]
    for path, data in deadline.during(ranking.snapshot.read(unmatched)):
        found[path] = best_line(
            read_text(path, data).text.decode(), definitions.get(path, ()), ranking.rarity
        )
    for path in paths:
        by_name = {each.symbol: each for each in reversed(definitions.get(path, ()))}
        found[path] = found[path] or [by_name[name] for name in ranking.symbols(path) if name in by_name][:1]
    return found


def _definitions(
    index: Index, ranking: Ranking, paths: Sequence[str], deadline: Deadline
) -> dict[str, list[Location]]:
    def make(missing: list[str]) -> Iterator[tuple[str, bytes]]:
        for path, outline in index.outlines(ranking.snapshot, missing, deadline).items():
            rows = [(each.name, each.start_line, each.end_line) for each in outline.definitions]
            yield path, marshal.dumps([row for row in rows if len(row[0]) <= _MAX_SYMBOL_CHARS])

    parsed = [path for path in paths if path in ranking.inputs.graph.symbols]
    values = index.by_blob("definitions", ranking.snapshot, parsed, make, deadline)
    return {path: list(map(Location._make, marshal.loads(value))) for path, value in values.items()}
