"""The map's trial: would it have held the files that a session went on to edit?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from agent_hooks._base.cases import plan_reason
from agent_hooks._base.errors import InputError
from agent_hooks._base.git import GitError
from agent_hooks.plugin import Case, Runtime, Skip, Table, Tally
from genome._index.index import open_index
from genome._map.blend import CORE_FILES
from genome._map.map import make_map
from replay_corpus import Session

CUT = 120
SIZES = (20, 50, 120, 200)
NOT_THERE = "edited files that were new or untracked at the session's start"

CONTROLS = {
    "churn": "churn alone",
    "raw churn": "raw commit count",
    "size": "file size alone",
    "centrality": "centrality alone",
}


def cut_for(files: int) -> int:
    """How many entries count. In a small repository 120 would hold nearly everything, so it is the top fifth."""
    return max(1, min(CUT, files // 5))


def score_session(runtime: Runtime, session: Session) -> Iterator[Case | Skip]:
    """The map is held to what its text shows. The baseline and the controls are not held to a budget."""
    folder = runtime.repo.folder
    edited = [path for path in session.edited if not folder or path.startswith(f"{folder}/")]
    if not edited:
        yield Skip("sessions that edited no file")
        return
    if not session.base_commit:
        yield Skip("sessions with no commit from before their start")
        return
    try:
        made = make_map(
            open_index(runtime.repo, runtime.cache_dir),
            runtime.settings("genome"),
            session.prompt,
            session.base_commit,
        )
    except (InputError, GitError):
        yield Skip("sessions whose starting commit is not in this clone")
        return
    snapshot = made.ranking.snapshot
    existing = [path for path in edited if path in snapshot.files or path in snapshot.links]
    if len(existing) < len(edited):
        yield Skip(NOT_THERE, len(edited) - len(existing))
    orders = {"blend": made.shown} | {signal: list(made.ranking.scores_by(signal)) for signal in CONTROLS}
    places = {
        signal: {path: place for place, path in enumerate(order, 1)} for signal, order in orders.items()
    }
    cut = cut_for(len(snapshot.files))
    core_kept = len(set(orders["centrality"][:CORE_FILES]).intersection(made.shown[:CUT]))
    for path in existing:
        facts = {signal: place.get(path) for signal, place in places.items()}
        facts |= {"cut": cut, "files": len(snapshot.files), "core kept": core_kept}
        yield Case(
            label=path,
            baseline=_within(facts["centrality"], cut),
            hook=_within(facts["blend"], cut),
            apart=plan_reason(session.prompt_kind),
            facts=facts,
        )


def tables(tally: Tally) -> Iterator[Table]:
    cases = tally.cases
    if not cases:
        return
    names = {"blend": "the map"} | CONTROLS
    sessions = defaultdict(list)
    for case in cases:
        sessions[case.group].append(case)
    absent = tally.skipped[NOT_THERE]
    edited = absent + len(cases) + len(tally.apart)
    yield Table(
        title="At the cut",
        columns=("ranking", "edited files held, %", "sessions fully covered, %"),
        rows=[
            (
                name,
                coverage(cases, signal),
                _percent([coverage(some, signal) == 100 for some in sessions.values()]),
            )
            for signal, name in names.items()
        ],
        note=f"No map could hold another {absent:,} files, {absent / edited:.0%} of all that were edited: "
        "they were new or untracked at the start.",
    )
    yield Table(
        title="Edited files held, %, by number of entries",
        columns=("ranking", *map(str, SIZES)),
        rows=[(name, *(coverage(cases, signal, size) for size in SIZES)) for signal, name in names.items()],
        curve=True,
    )


def coverage(cases: Sequence[Case], signal: str, size: int | None = None) -> float:
    """The percentage of cases in a ranking's top `size`, or else within each case's own cut."""
    return _percent([_within(case.facts[signal], size or case.facts["cut"]) for case in cases])


def _within(place: int | None, cut: int) -> bool:
    return place is not None and place <= cut


def _percent(hits: Sequence[bool]) -> float:
    return 100 * sum(hits) / len(hits)
