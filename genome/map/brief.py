"""The brief map, which the hook sends unasked: which files it lists, and what it points at in the likeliest."""

import marshal
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from agent_hooks.base.memory import Memo
from agent_hooks.plugin import Runtime
from genome.files.notebook import is_notebook
from genome.index.index import Index
from genome.map.blend import best_first, with_core
from genome.map.brief_text import LIKELIEST_FILES, best_for_length, write_brief
from genome.map.locations import Location, best_line, named_definitions
from genome.map.map import RepoMap, best_files
from genome.map.ranking import Ranking
from genome.map.text import is_listable
from replay_corpus.base.deadline import NEVER, Deadline

# A longer text names more of the files that agents search for, but its cost grows faster. Chosen on the
# sessions of benchmarks/map_weights.py.
_MAX_CHARS = 1750
_MIN_FILES = 20
_CENTRAL_FILES = 3
_CENTRAL_PLACES = range(_MIN_FILES - _CENTRAL_FILES, _MIN_FILES)
_SYMBOLS_PER_FILE = 2
_MAX_SYMBOL_CHARS = 60
# No task is about these, unless it names them.
_BOILERPLATE = re.compile(
    r"(?:(?:un)?licen[cs]e|copying|notice|authors|contributors|code[-_]of[-_]conduct)(?:[-.](?:mit|apache|bsd)[\w.-]*)?"
    r"(?:\.md|\.txt|\.rst)?|codeowners|funding\.yml|py\.typed"
    r"|\.(?:editorconfig|gitattributes|gitkeep|keep|mailmap|git-blame-ignore-revs|ds_store|\w*ignore)",
    re.IGNORECASE,
)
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
        index.memory, (ranking, likeliest), lambda: _locations(index, ranking, likeliest, deadline)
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
    """The files that are worth a place, best first, with the central ones among them."""

    def is_wanted(path: str) -> bool:
        is_noise = path in ranking.sunk or _BOILERPLATE.fullmatch(path.rpartition("/")[2])
        return is_listable(path) and (not is_noise or path in ranking.signals.named)

    order = filter(is_wanted, best_first(ranking.scores) if rank == "blend" else ranking.scores_by(rank))
    yield from with_core(list(islice(order, _MIN_FILES)), list(filter(is_wanted, central)), _CENTRAL_PLACES)
    yield from (path for path in order if path not in central)


def _locations(
    index: Index, ranking: Ranking, paths: Sequence[str], deadline: Deadline
) -> dict[str, list[Location]]:
    """What matches the prompt in each file. With no prompt, its key symbols."""
    # The lines of a notebook's JSON mean nothing to a reader.
    paths = [path for path in paths if not is_notebook(path)]
    definitions = _definitions(index, ranking, paths, deadline)
    limit = _SYMBOLS_PER_FILE
    found = {path: named_definitions(definitions.get(path, ()), ranking.rarity, limit) for path in paths}
    unmatched = [path for path in paths if not found[path] and path in ranking.signals.content]
    for file in deadline.during(ranking.snapshot.texts(unmatched)):
        found[file.path] = best_line(file.text, definitions.get(file.path, ()), ranking.rarity)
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
