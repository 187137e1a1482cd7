"""The brief map, which the hook sends unasked: which files it lists, and what it points at in the likeliest."""

from collections.abc import Iterator, Sequence
from itertools import islice

from agent_hooks.base.memory import Memo
from agent_hooks.plugin import Runtime
from genome.index.index import Index
from genome.map.blend import with_core
from genome.map.brief_text import best_for_length, write_brief
from genome.map.likeliest import LIKELIEST_FILES, is_boilerplate
from genome.map.locations import Location, locate
from genome.map.map import RepoMap, best_files
from genome.map.ranking import Ranking
from genome.map.text import is_listable
from replay_corpus.base.deadline import NEVER, Deadline

# Past this length, more text costs more than the searches that it could save. Chosen on the
# sessions of benchmarks/map_weights.py.
_MAX_CHARS = 1400
_MIN_FILES = 20
_CENTRAL_FILES = 3
_CENTRAL_PLACES = range(_MIN_FILES - _CENTRAL_FILES, _MIN_FILES)
_LAST_LOCATIONS = Memo[dict[str, list[Location]]]()


def brief_map(
    runtime: Runtime, index: Index, ranking: Ranking, deadline: Deadline = NEVER, max_chars: int | None = None
) -> RepoMap:
    """The map that the hook sends unasked. `max_chars` acts as if the user had set that size."""
    settings = runtime.settings("genome")
    sized = max_chars or runtime.is_set("genome", "top") or runtime.is_set("genome", "max_chars")
    top = settings["top"] if sized else min(settings["top"], _default_files(ranking))
    is_blend = settings["rank"] == "blend"
    central = ranking.core[:_CENTRAL_FILES] if is_blend else []
    order = list(best_files(ranking, _order(ranking, settings["rank"], central), top))
    likeliest, others = order[:LIKELIEST_FILES], order[LIKELIEST_FILES:]
    locations = _LAST_LOCATIONS.get_or_make(
        index.memory, (ranking, likeliest), lambda: locate(index, ranking, likeliest, deadline)
    )
    if is_blend and any(ranking.signals):  # with no prompt, the order stays that of churn
        central = [path for path in central if path in others]
        others = with_core(list(best_for_length(others, ranking.scores)), central, _CENTRAL_PLACES)
    max_chars = max_chars or (settings["max_chars"] if sized else _MAX_CHARS)
    page = write_brief(order, locations, max_chars, preferred=others, complete=ranking.complete)
    return RepoMap(page.text, page.shown, ranking)


def _default_files(ranking: Ranking) -> int:
    """The most files, unless the user set a size. More than a fifth of a repository is a listing, and no hint."""
    return max(_MIN_FILES, len(ranking.snapshot.files) // 5)


def _order(ranking: Ranking, rank: str, central: Sequence[str]) -> Iterator[str]:
    """The files that are worth a place, best first, with the central ones among them.

    A single signal is followed exactly, so that `rank = "churn"` scores what the trial's control does.
    """

    def is_wanted(path: str) -> bool:
        is_noise = rank == "blend" and (path in ranking.sunk or is_boilerplate(path))
        return is_listable(path) and (not is_noise or path in ranking.signals.named)

    order = filter(is_wanted, ranking.by_score if rank == "blend" else ranking.scores_by(rank))
    yield from with_core(list(islice(order, _MIN_FILES)), list(filter(is_wanted, central)), _CENTRAL_PLACES)
    yield from (path for path in order if path not in central)
