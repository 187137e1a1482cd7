"""The repository map, from settings and a prompt. The hook, the tool, the command and the trial all come here."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from agent_hooks._base.deadline import NEVER, Deadline
from genome._files.listing import Disk
from genome._index.index import Index
from genome._index.shortlist import shortlist
from genome._map.inputs import load_inputs
from genome._map.ranking import MAX_PROMPT_CHARS, Ranking, rank_files
from genome._map.text import lay_out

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


def make_map(
    index: Index,
    settings: Mapping[str, Any],
    prompt: str = "",
    at: str | None = None,
    deadline: Deadline = NEVER,
) -> RepoMap:
    """The map of the revision `at`, or else of what is on disk, by the deadline."""
    prompt = prompt[:MAX_PROMPT_CHARS]
    snapshot = index.snapshot(
        at, lambda head, paths, _: shortlist(index, prompt, head, paths, deadline), deadline.share(0.6)
    )
    ranking = rank_files(load_inputs(index, snapshot, settings["ignore"], prompt, deadline), prompt)
    order: Iterable[str] = ranking.scores_by(settings["rank"])
    if snapshot.live and not snapshot.complete:  # some paths are only known to git's index
        order = filter(Disk(snapshot.repo.root).stat, order)
    best = islice(order, min(settings["top"], len(ranking.order)))
    page = lay_out(
        best, ranking.symbols, ranking.core, _remarks(ranking, settings["rank"]), settings["max_chars"]
    )
    return RepoMap(page.text, page.shown, ranking)


def _remarks(ranking: Ranking, rank: str) -> list[str]:
    core = ", and the core is included" if rank == "blend" and ranking.core else ""
    return [*ranking.notes, f"{_BASES[rank]}{core}.", "Key symbols follow a colon."]
