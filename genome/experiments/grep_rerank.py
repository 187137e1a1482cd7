"""`grep-rerank`: would a judge's order put the file that the agent wanted first?"""

from collections.abc import Iterator, Sequence

from agent_hooks.judge import JudgeError
from agent_hooks.plugin import Case, Runtime, Skip, Table, Tally
from agent_hooks.trial import plan_reason
from genome.experiments.relevance import NO_BASE, most_relevant_first, places_table, snapshot_at_start
from genome.index.index import open_index
from replay_corpus import Search, Session, Turn

_NOTHING_READ = "searches after which the turn read no file"
_NO_ANSWER = "searches whose output held no file that the turn went on to read"
_ONE_FILE = "searches that listed only the answer, leaving nothing to reorder"


def score_session(runtime: Runtime, session: Session) -> Iterator[Case | Skip]:
    index = open_index(runtime.repo, runtime.cache_dir)
    snapshot = snapshot_at_start(index, session)
    if snapshot is None:
        yield Skip(NO_BASE)
        return
    for turn in session.turns:
        for search, read_later in _searches(turn):
            files = list(dict.fromkeys(search.files))
            if reason := _unscorable(files, read_later):
                yield Skip(reason)
                continue
            task = f"Searched for: {search.query}\n\n{turn.prompt}"
            try:
                reordered = most_relevant_first(runtime.judge("grep-rerank"), index, snapshot, task, files)
            except JudgeError:
                yield Skip("searches on which the judge failed")
                continue
            places = [_first_place(order, read_later) for order in (files, reordered)]
            yield Case(
                label=search.query,
                baseline=places[0] == 1,
                hook=places[1] == 1,
                prompt=turn.prompt,
                apart=plan_reason(turn.prompt_kind),
                facts={"places": places},
            )


def tables(tally: Tally) -> Iterator[Table]:
    if tally.cases:
        missing = tally.skipped[_NO_ANSWER]
        followed = missing + tally.skipped[_ONE_FILE] + len(tally.cases) + len(tally.apart)
        yield places_table(
            "Searches with a file that was read among the first so many, %",
            tally.cases,
            "the search's own",
            (1, 2, 3, 5, 10),
            note=f"Of {followed:,} searches that a read followed, {missing / followed:.0%} did not hold the answer. "
            "No reordering can help those.",
        )


def _searches(turn: Turn) -> Iterator[tuple[Search, set[str]]]:
    """Each search, with the files that later calls of the turn read."""
    last_read = {path: number for number, call in enumerate(turn.calls) for path in call.reads}
    for number, call in enumerate(turn.calls):
        for search in call.searches:
            yield search, {path for path, last in last_read.items() if last > number}


def _unscorable(files: Sequence[str], read_later: set[str]) -> str:
    if not read_later:
        return _NOTHING_READ
    if read_later.isdisjoint(files):
        return _NO_ANSWER
    return _ONE_FILE if len(files) == 1 else ""


def _first_place(order: Sequence[str], wanted: set[str]) -> int:
    return next(place for place, path in enumerate(order, 1) if path in wanted)
