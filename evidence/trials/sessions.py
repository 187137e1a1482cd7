"""The trial on sessions. Its cases are search runs and prompts, all searched at the session's base commit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from agent_hooks.plugin import Case, Lines, Runtime, SearchQuery, Skip, Use
from agent_hooks.trial import SearchFunction, plan_reason
from evidence.rank.recent_work import RecentWork
from evidence.request import MAX_QUESTION_CHARS
from evidence.trials.search_runs import OwnCall, OwnSearch, SearchRun, find_runs, holds_all, holds_half
from evidence.trials.searcher import Repeated, Searcher
from genome.index.history import Commit
from replay_corpus import Session, Turn
from replay_corpus.base.git import find_commit

MIN_PROMPT_CHARS = 40
FIRST_FILES = 8
RUNS, PROMPTS = "search runs", "prompts"
BM25_CONTROL = "BM25 in the same byte budget"
GREP_CONTROL = "the first search's matches, widened to functions"
_NOTHING_TO_SCORE = "search runs that did not end on lines of an existing file that was not yet edited"
_COMMITS = re.compile(r"\bgit\b[^\n;&|]{0,200}?\scommit\b")


class TriedRun(NamedTuple):
    use: Use
    is_right: bool
    own: Sequence[Lines]
    """What the agent's own searches print."""


def score_session(runtime: Runtime, session: Session) -> Iterator[Case | Skip | Use]:
    return score_search(runtime, session, None)


def score_search(
    runtime: Runtime, session: Session, search: SearchFunction | None
) -> Iterator[Case | Skip | Use]:
    """The same cases for any search. None means Lecter's."""
    runs, all_runs = [], list(find_runs(session))
    if others := sum(any(call.searches for call in step.calls) for step in session.all_steps) - len(all_runs):
        yield Skip(
            "steps that searched and began no search run of the main thread, and so are not charged", others
        )
    for run in all_runs:
        if run.question.patterns and run.ended_on:
            runs.append(run)
        else:
            yield Skip(_NOTHING_TO_SCORE)
    turns = []
    for number, turn in enumerate(session.turns):
        if turn.prompt_kind not in ("typed", "plan") or len(turn.prompt) < MIN_PROMPT_CHARS:
            yield Skip(f"prompts that were not typed, or were under {MIN_PROMPT_CHARS} characters")
        elif not any(_new_files(turn, session.turns[:number])):
            yield Skip("turns that opened no existing file for the first time")
        else:
            turns.append(number)
    if not (runs or turns):
        return
    if not (session.base_commit and find_commit(runtime.repo.root, session.base_commit)):
        reason = "turns and search runs whose session's starting commit is unknown, or not in this clone"
        yield Skip(reason, len(runs) + len(turns))
        return
    searcher = Searcher(runtime, session.base_commit, search)
    for number in turns:
        yield _score_turn(searcher, session.turns[number], session.turns[:number])
    for run in runs:
        yield from _score_run(searcher, run)


def _score_turn(searcher: Searcher, turn: Turn, earlier: Sequence[Turn]) -> Case | Skip:
    """Of earlier turns, Lecter knows only what git would show it: which files they edited."""
    lecter = searcher.lecter
    files = lecter.snapshot.files
    edited, read = ([path for path in paths if path in files] for paths in _new_files(turn, earlier))
    if not (wanted := edited if any(path in files for path in turn.edited) else read):
        return Skip("turns that opened no existing file for the first time")
    question = SearchQuery(text=turn.prompt[:MAX_QUESTION_CHARS])
    in_hand, *committed = _work_so_far(earlier)
    recent = RecentWork(lecter.discovery.corpus, [*map(Commit.of, committed), *lecter.commits], in_hand)
    if (answer := searcher.answer(question, recent)) is None:
        return Skip("cases on which the judge failed")
    return Case(
        label=", ".join(wanted[:3]) + (f" and {len(wanted) - 3} more" if len(wanted) > 3 else ""),
        kind=PROMPTS,
        baseline=_names_one(searcher.bm25(question), wanted),
        hook=_names_one(answer.lines, wanted),
        prompt=turn.prompt,
        apart=plan_reason(turn.prompt_kind),
    )


def _score_run(searcher: Searcher, run: SearchRun) -> Iterator[Case | Skip | Use]:
    if not (wanted := searcher.existing(run.ended_on)):
        yield Skip(_NOTHING_TO_SCORE)
        return
    question = run.question
    # These come first, since Lecter keeps only its last search and `try_run` ends with the agent's own.
    controls = {
        BM25_CONTROL: _is_right(searcher.bm25(question), wanted),
        GREP_CONTROL: _is_right(searcher.widened_matches(question), wanted),
    }
    if (tried := try_run(searcher, run, wanted)) is None:
        yield Skip("cases on which the judge failed")
        return
    yield tried.use
    yield Case(
        label=", ".join(f"{each.path}:{each.start}-{each.end}" for each in wanted[:3]),
        kind=RUNS,
        baseline=_is_right(tried.own, wanted),
        hook=tried.is_right,
        controls=controls,
        prompt=" ".join([question.text, *question.patterns, *question.paths]).strip(),
    )


def try_run(searcher: Searcher, run: SearchRun, wanted: Sequence[Lines]) -> TriedRun | None:
    """Makes one request in place of the first step's searches. None if the judge failed."""
    count = all(each.files_only for each in run.searches)
    context = 0 if count else max(max(each.before, each.after) for each in run.searches)
    if (answer := searcher.answer(run.question, context=context, count=count)) is None:
        return None
    own = {each: searcher.repeat(run.question.text, each) for each in run.searches}
    is_right = _is_right(answer.lines, wanted)
    saved, replaced = (len(run.steps) - 1, run.later_output) if is_right else (0, 0)
    replaced += sum(call.output for call in run.calls if _replaces(answer.lines, call, own))
    use = Use(step=run.steps.start, size=answer.size, saved=saved, replaced=replaced)
    return TriedRun(use, is_right, [lines for each in own.values() for lines in each.lines])


def _is_right(answer: Sequence[Lines], wanted: Sequence[Lines]) -> bool:
    return any(holds_half(answer, each) for each in wanted)


def _replaces(answer: Sequence[Lines], call: OwnCall, own: Mapping[OwnSearch, Repeated]) -> bool:
    """Whether the answer has all that the call's searches match. For one that asked only for files, names will do."""
    needed = [
        Lines(lines.path) if search.files_only else lines
        for search in call.searches
        for lines in own[search].lines
    ]
    return (
        bool(needed) and all(own[search].complete for search in call.searches) and holds_all(answer, needed)
    )


def _new_files(turn: Turn, earlier: Sequence[Turn]) -> tuple[list[str], list[str]]:
    """The files that the turn edited, and that it read, which no earlier turn had opened."""
    opened = {path for each in earlier for call in each.calls for path in (*call.reads, *call.edits)}
    return [path for path in turn.edited if path not in opened], [
        path for path in turn.read if path not in opened
    ]


def _work_so_far(turns: Sequence[Turn]) -> list[list[str]]:
    """What git would show a live Lecter by now: the uncommitted files, then each new commit's, newest first."""
    work: list[set[str]] = [set()]
    for call in (call for turn in turns for call in turn.calls):
        work[-1].update(call.edits)
        if work[-1] and not (call.failed or call.edits) and _COMMITS.search(str(call.input)):
            work.append(set())
    return [sorted(paths) for paths in reversed(work)]


def _names_one(lines: Sequence[Lines], wanted: Sequence[str]) -> bool:
    first = list(dict.fromkeys(each.path for each in lines))[:FIRST_FILES]
    return not set(first).isdisjoint(wanted)
