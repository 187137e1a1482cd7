"""The map's trial: would its text have held the files that a session edited, and those that its subagents opened?"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from agent_hooks.base.errors import InputError
from agent_hooks.base.memory import Memo
from agent_hooks.plugin import Case, Event, Runtime, Skip, Table, Tally
from agent_hooks.trial import FilesFor, plan_reason
from genome.index.index import open_index
from genome.map.blend import CORE_FILES
from genome.map.brief import brief_map
from genome.map.likeliest import LIKELIEST_FILES
from genome.map.map import RepoMap, full_map, rank_repository
from genome.map.prompt import is_task
from genome.map.ranking import Ranking
from replay_corpus import Session, Turn
from replay_corpus.base.git import GitError

CUT = 120
SIZES = (20, 50, 120, 200)
EDITED, OPENED = "edited files", "files that subagents opened"
NOT_THERE = "edited files that were new or untracked at the session's start"
_HAD = "edited files that the agent had opened before it got a task"
_IN_FIRST_FILES = "in the first four"

BASELINE = "centrality"
CONTROLS = {"churn": "churn alone", "raw churn": "raw commit count", "size": "file size alone"}
_RANKINGS = {"blend": "the map"} | CONTROLS | {BASELINE: "centrality alone"}
_MAPS_BY_PROMPT = Memo[dict[str, RepoMap]]()


class _Subject(NamedTuple):
    """What is scored: our map, or any other text."""

    accepts: Callable[[str], bool]
    """Whether it answers this prompt, or waits for the next."""
    files_for: FilesFor


def cut_for(files: int) -> int:
    """How many entries count. In a small repository 120 would hold nearly everything, so it is the top fifth."""
    return max(1, min(CUT, files // 5))


def score_session(runtime: Runtime, session: Session) -> Iterator[Case | Skip]:
    def files_for(event: Event) -> Sequence[str]:
        made = _brief_at(runtime, event.prompt, session.base_commit or "")
        return made.shown[: cut_for(len(made.ranking.snapshot.files))] if is_task(event.prompt) else ()

    return _score(runtime, session, _Subject(is_task, files_for))


def score_context(runtime: Runtime, session: Session, files_for: FilesFor) -> Iterator[Case | Skip]:
    return _score(runtime, session, _Subject(lambda prompt: True, files_for))


def text_at(runtime: Runtime, event: Event, commit: str) -> str | None:
    return _brief_at(runtime, event.prompt, commit).text if is_task(event.prompt) else None


def text_within(runtime: Runtime, event: Event, commit: str, max_chars: int) -> str:
    index, ranking = (
        open_index(runtime.repo, runtime.cache_dir),
        _brief_at(runtime, event.prompt, commit).ranking,
    )
    return brief_map(runtime, index, ranking, max_chars=max_chars).text


def _brief_at(runtime: Runtime, prompt: str, commit: str) -> RepoMap:
    """The maps of the latest commit are kept, since replay asks for each several times."""
    index, settings = open_index(runtime.repo, runtime.cache_dir), runtime.settings("genome")
    made = _MAPS_BY_PROMPT.get_or_make(index.memory, (runtime, commit), dict)
    if prompt not in made:
        made[prompt] = brief_map(runtime, index, rank_repository(index, settings, prompt, commit))
    return made[prompt]


def _score(runtime: Runtime, session: Session, subject: _Subject) -> Iterator[Case | Skip]:
    """The baseline and the controls get as many files as the subject's text names."""
    edited = _in_folder(runtime, session.edited)
    if not edited:
        yield Skip("sessions that edited no file")
        if not any(agent.steps for turn in session.turns for agent in turn.subagents):
            return
    if not session.base_commit:
        yield Skip("sessions with no commit from before their start")
        return
    turns = session.turns
    prompts = [number for number, turn in enumerate(turns) if turn.prompt_kind != "none"]
    first = next((number for number in prompts if subject.accepts(turns[number].prompt)), None)
    task = Turn() if first is None else turns[first]
    try:
        ranking = _brief_at(runtime, task.prompt, session.base_commit).ranking
    except (InputError, GitError):
        yield Skip("sessions whose starting commit is not in this clone")
        return
    snapshot = ranking.snapshot
    existing = [path for path in edited if path in snapshot.files or path in snapshot.links]
    if len(existing) < len(edited):
        yield Skip(NOT_THERE, len(edited) - len(existing))
    # A file that was edited before the text came, or with no text at all, is a miss.
    before = turns[:first] if prompts else ()
    missed = {path for turn in before for path in turn.edited}
    had = {path for turn in before for path in turn.read}.intersection(existing) - missed
    if had:
        yield Skip(_HAD, len(had))
    places = _places(ranking, runtime)
    named = subject.files_for(Event("prompt", session.id, task.prompt))
    apart = plan_reason(session.prompt_kind) or plan_reason(task.prompt_kind)
    size = len(named) or cut_for(len(snapshot.files))
    facts = {
        "cut": cut_for(len(snapshot.files)),
        "files": len(snapshot.files),
        "core kept": _core_kept(places),
    }
    for path in (path for path in existing if path not in had):
        where = {signal: order.get(path) for signal, order in places.items()}
        where[_IN_FIRST_FILES] = path in named[:LIKELIEST_FILES] and path not in missed
        case = _case(path, path in named, size, where | facts, kind=EDITED, prompt=task.prompt, apart=apart)
        # The controls stand for the same text in another order, so they come too late for the same files.
        yield (
            replace(case, hook=False, controls=dict.fromkeys(case.controls, False))
            if path in missed
            else case
        )
    yield from _score_subagents(runtime, session, subject, places, len(snapshot.files))


def _score_subagents(
    runtime: Runtime, session: Session, subject: _Subject, places: dict[str, dict[str, int]], files: int
) -> Iterator[Case]:
    """An agent wrote the brief, so a file that it names is one that the subagent already had."""
    for agent in (agent for turn in session.turns for agent in turn.subagents):
        opened = dict.fromkeys(path for step in agent.steps for path in step.opened)
        wanted = [
            path for path in opened if path in places[BASELINE] and path.rpartition("/")[2] not in agent.brief
        ]
        named = subject.files_for(Event("subagent", session.id, agent.brief, agent.id)) if wanted else ()
        for path in wanted:
            facts = {signal: places[signal][path] for signal in (BASELINE, *CONTROLS)} | {"files": files}
            yield _case(
                path,
                path in named,
                len(named) or cut_for(files),
                facts,
                kind=OPENED,
                prompt=agent.brief,
                apart=plan_reason(session.prompt_kind),
            )


def _case(
    path: str, hit: bool, size: int, facts: Mapping[str, int | None], *, kind: str, prompt: str, apart: str
) -> Case:
    return Case(
        label=path,
        hook=hit,
        baseline=_within(facts[BASELINE], size),
        controls={name: _within(facts[signal], size) for signal, name in CONTROLS.items()},
        kind=kind,
        prompt=prompt,
        apart=apart,
        facts={**facts, "size of text": size},
    )


def _places(ranking: Ranking, runtime: Runtime) -> dict[str, dict[str, int]]:
    """Each file's place in the full map's text, and by each single signal."""
    orders: dict[str, Iterable[str]] = {signal: ranking.scores_by(signal) for signal in (BASELINE, *CONTROLS)}
    orders["blend"] = full_map(ranking, runtime.settings("genome")).shown
    return {signal: {path: place for place, path in enumerate(order, 1)} for signal, order in orders.items()}


def _core_kept(places: dict[str, dict[str, int]]) -> int:
    """How many of the most central files are in the full map's top 120."""
    return sum(_within(places["blend"].get(path), CUT) for path in list(places[BASELINE])[:CORE_FILES])


def _in_folder(runtime: Runtime, paths: Iterable[str]) -> list[str]:
    folder = runtime.repo.folder
    return [path for path in paths if not folder or path.startswith(f"{folder}/")]


def tables(tally: Tally) -> Iterator[Table]:
    cases = [case for case in tally.cases if case.kind == EDITED]
    if not cases:
        return
    sessions = _by_session(cases)
    absent = tally.skipped[NOT_THERE]
    edited = absent + len(cases) + sum(case.kind == EDITED for case in tally.apart)
    yield Table(
        title="In the top 120, or the top fifth of a repository under 600 files",
        columns=("ranking", "edited files held, %", "sessions fully covered, %"),
        rows=[
            (
                name,
                coverage(cases, signal),
                _percent([coverage(some, signal) == 100 for some in sessions]),
            )
            for signal, name in _RANKINGS.items()
        ],
        note=f"No map could hold another {absent:,} files, {absent / edited:.0%} of all that were edited: "
        "they were new or untracked at the start.",
    )
    yield Table(
        title="Edited files held, %, by number of entries",
        columns=("ranking", *map(str, SIZES)),
        rows=[
            (name, *(coverage(cases, signal, size) for size in SIZES)) for signal, name in _RANKINGS.items()
        ],
        curve=True,
    )
    yield Table(
        title="Sessions with an edited file among the first four",
        columns=("ranking", "sessions, %"),
        rows=[(name, first_four(cases, signal)) for signal, name in _RANKINGS.items()],
        note="A model often reads the first four files at once, without searching.",
    )


def first_four(cases: Sequence[Case], signal: str = "blend") -> float:
    """The percentage of sessions that edited one of the first four files of the text, or of a single signal."""

    def is_first(case: Case) -> bool:
        return (
            case.facts[_IN_FIRST_FILES] if signal == "blend" else _within(case.facts[signal], LIKELIEST_FILES)
        )

    return _percent([any(map(is_first, some)) for some in _by_session(cases)])


def _by_session(cases: Iterable[Case]) -> list[list[Case]]:
    sessions = defaultdict(list)
    for case in cases:
        sessions[case.group].append(case)
    return list(sessions.values())


def coverage(cases: Sequence[Case], signal: str, size: int | None = None) -> float:
    """The percentage of cases in a ranking's top `size`, or else within each case's own cut."""
    return _percent([_within(case.facts[signal], size or case.facts["cut"]) for case in cases])


def _within(place: int | None, cut: int) -> bool:
    return place is not None and place <= cut


def _percent(hits: Sequence[bool]) -> float:
    return 100 * sum(hits) / len(hits)
