"""The trial on sessions. Its cases are search runs and prompts, all searched at the session's base commit."""

import re
from collections.abc import Iterator, Sequence

from msgspec import structs

from agent_hooks import InputError
from agent_hooks.plugin import Case, Lines, Runtime, SearchQuery, SearchResult, Skip, Use
from agent_hooks.trial import SearchFunction, plan_reason
from evidence.answer.sizes import source_bytes
from evidence.judges.choosing import chosen_judge
from evidence.lecter import Lecter, text_for_model
from evidence.loading import NO_TIME_LIMITS
from evidence.lookup.grep import pattern_words
from evidence.rank.recent_work import RecentWork
from evidence.request import MAX_QUESTION_CHARS, make_request
from evidence.trials.baseline import bm25_lines, grep_lines, own_search_lines
from evidence.trials.search_runs import SearchRun, find_runs, holds_all, holds_half
from evidence.values import Request, split_lines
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


def score_session(runtime: Runtime, session: Session) -> Iterator[Case | Skip | Use]:
    return score_search(runtime, session, None)


def score_search(
    runtime: Runtime, session: Session, search: SearchFunction | None
) -> Iterator[Case | Skip | Use]:
    """The same cases for any search. None means Lecter's."""
    runs = []
    for run in find_runs(session):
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
    scorer = _SessionTrial(
        runtime, Lecter(runtime, NO_TIME_LIMITS, at=session.base_commit, for_model=True), search
    )
    for number in turns:
        yield scorer.score_turn(session.turns[number], session.turns[:number])
    for run in runs:
        yield from scorer.score_run(run)


class _SessionTrial:
    """Scores one session's cases."""

    def __init__(self, runtime: Runtime, lecter: Lecter, search: SearchFunction | None) -> None:
        self._runtime = runtime
        self._lecter = lecter
        self._corpus = lecter.discovery.corpus
        self._search = search

    def score_turn(self, turn: Turn, earlier: Sequence[Turn]) -> Case | Skip:
        """Of earlier turns, Lecter knows only what git would show it: which files they edited."""
        files = self._lecter.snapshot.files
        edited, read = ([path for path in paths if path in files] for paths in _new_files(turn, earlier))
        if not (wanted := edited if any(path in files for path in turn.edited) else read):
            return Skip("turns that opened no existing file for the first time")
        question = SearchQuery(text=turn.prompt[:MAX_QUESTION_CHARS])
        in_hand, *committed = _work_so_far(earlier)
        commits = [*map(Commit.of, committed), *self._lecter.commits]
        if (answer := self._answer(question, RecentWork(self._corpus, commits, in_hand))) is None:
            return Skip("cases on which the judge failed")
        return Case(
            label=", ".join(wanted[:3]) + (f" and {len(wanted) - 3} more" if len(wanted) > 3 else ""),
            kind=PROMPTS,
            baseline=_names_one(self._bm25(question), wanted),
            hook=_names_one(answer.lines, wanted),
            prompt=turn.prompt,
            apart=plan_reason(turn.prompt_kind),
        )

    def score_run(self, run: SearchRun) -> Iterator[Case | Skip | Use]:
        if not (wanted := self._existing(run)):
            yield Skip(_NOTHING_TO_SCORE)
            return
        question = run.question
        context = max(max(each.before, each.after) for each in run.searches)
        if (answer := self._answer(question, context=context)) is None:
            yield Skip("cases on which the judge failed")
            return

        def is_right(lines: Sequence[Lines]) -> bool:
            return any(holds_half(lines, each) for each in wanted)

        right = is_right(answer.lines)
        controls = {
            BM25_CONTROL: is_right(self._bm25(question)),
            GREP_CONTROL: is_right(self._grep(question)),
        }
        own, could_repeat = self._own_search(run)
        saved, replaced = (len(run.steps) - 1, run.later_output) if right else (0, 0)
        if could_repeat and own and holds_all(answer.lines, own):
            replaced += run.search_output
        yield Use(step=run.steps.start, size=answer.size, saved=saved, replaced=replaced)
        yield Case(
            label=", ".join(f"{each.path}:{each.start}-{each.end}" for each in wanted[:3]),
            kind=RUNS,
            baseline=is_right(own),
            hook=right,
            controls=controls,
            prompt=" ".join([question.text, *question.patterns, *question.paths]).strip(),
        )

    def _answer(
        self, question: SearchQuery, recent: RecentWork | None = None, context: int = 0
    ) -> SearchResult | None:
        """None if the judge failed."""
        if self._search:
            answer = self._search(question)
            return SearchResult(
                lines=self._within_budget(answer.lines, self._max_bytes(question)), size=answer.size
            )
        try:
            request = structs.replace(self._request(question), context=context)
            self._lecter.focus(request)
        except InputError as error:  # as the agent would be told of a bad pattern or path
            return SearchResult(lines=[], size=len(str(error)))
        judge = chosen_judge(self._runtime)
        findings = self._lecter.discover(request, recent)
        budgets = self._lecter.budgets(request, findings)
        if not question.patterns:  # a prompt is scored by its citations, and has no part in the account
            budgets = structs.replace(budgets, index_bytes=0)
        packet = self._lecter.answer(request, findings, judge, budgets).packet
        if judge and packet.judge != judge.name:
            return None
        lines = [Lines(each.path, each.start_line, each.end_line) for each in packet.citations]
        lines += [Lines(each.path, each.line, each.line) for each in packet.matches]
        return SearchResult(lines=lines, size=len(text_for_model(packet)))

    def _within_budget(self, pointed_at: Sequence[Lines], room: int) -> list[Lines]:
        """An outside search gets the bytes that Lecter does. Of lines that do not fit, only the file counts."""
        snapshot = self._lecter.snapshot
        paths = sorted({each.path for each in pointed_at if each.start} & snapshot.files.keys())
        files = {path: split_lines(data) for path, data in snapshot.read(paths)}
        kept = []
        for each in pointed_at:
            size = sum(map(len, files.get(each.path, [])[each.start - 1 : each.end]))
            kept.append(each if size <= room else Lines(each.path))
            room -= size if size <= room else 0
        return kept

    def _max_bytes(self, question: SearchQuery) -> int:
        """Lecter's limit for this question, which BM25 and the widened matches get too."""
        return source_bytes(self._lecter.settings, Request(grep="|".join(question.patterns)))

    def _request(self, question: SearchQuery) -> Request:
        return make_request(question.text[:MAX_QUESTION_CHARS], question.paths, "|".join(question.patterns))

    def _bm25(self, question: SearchQuery) -> list[Lines]:
        text = " ".join([*map(pattern_words, question.patterns), question.text])
        count = self._lecter.settings["candidates"]
        return bm25_lines(self._corpus, text, count, self._max_bytes(question))

    def _grep(self, question: SearchQuery) -> list[Lines]:
        try:
            focus = self._lecter.focus(self._request(question))
        except InputError:
            return []
        return [] if focus.is_widened else grep_lines(self._corpus, focus, self._max_bytes(question))

    def _own_search(self, run: SearchRun) -> tuple[list[Lines], bool]:
        """The lines that the first step's searches print at the base commit, and whether all could be run there."""
        lines, could_repeat = [], True
        for search in run.searches:
            try:
                focus = self._lecter.focus(
                    make_request(run.question.text[:MAX_QUESTION_CHARS], search.paths, search.pattern)
                )
            except InputError:
                could_repeat = False
                continue
            lines += own_search_lines(focus, search.before, search.after)
            could_repeat &= focus.matches.complete
        return lines, could_repeat

    def _existing(self, run: SearchRun) -> list[Lines]:
        """The ranges that the run ended on, as far as the base commit has them."""
        snapshot = self._lecter.snapshot
        files = snapshot.read(sorted({each.path for each in run.ended_on} & snapshot.files.keys()))
        lengths = {path: len(split_lines(data)) for path, data in files}
        return [
            Lines(each.path, each.start, min(each.end or length, length))
            for each in run.ended_on
            if each.start <= (length := lengths.get(each.path, 0))
        ]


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
