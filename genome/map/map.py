"""The repository map, from settings and a prompt. The hook, the tool, the command and the trial all come here."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from genome.files.listing import Disk
from genome.index.index import Index
from genome.index.snapshots import load_snapshot
from genome.map.inputs import load_inputs
from genome.map.prompt import naming_text
from genome.map.ranking import Ranking, rank_files
from genome.map.text import lay_out
from replay_corpus.base.deadline import NEVER, Deadline

_LISTING_SHARE = 0.6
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
    snapshot = load_snapshot(index, settings, at, naming_text(prompt), deadline, _LISTING_SHARE)
    return rank_files(load_inputs(index, snapshot, settings, prompt, deadline), prompt)


def full_map(ranking: Ranking, settings: Mapping[str, Any]) -> RepoMap:
    """The map of `agent-hooks map` and of the `repo_map` tool."""
    rank = settings["rank"]
    central = ", and the most imported files are included" if rank == "blend" and ranking.core else ""
    remarks = [*ranking.notes, f"{_BASES[rank]}{central}.", "Key symbols follow a colon."]
    best = best_files(ranking, ranking.scores_by(rank), settings["top"])
    page = lay_out(best, ranking.symbols, ranking.core, remarks, settings["max_chars"])
    return RepoMap(page.text, page.shown, ranking)


def best_files(ranking: Ranking, order: Iterable[str], top: int) -> Iterator[str]:
    """The first `top` paths of the order that are really there."""
    snapshot = ranking.snapshot
    if snapshot.live and not snapshot.complete:  # some paths are only known to git's index
        order = filter(Disk(snapshot.repo.root).stat, order)
    return islice(order, min(top, len(ranking.scores)))
