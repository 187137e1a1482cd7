"""The searches that the trial on sessions compares, all made at one commit."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from agent_hooks import InputError
from agent_hooks.plugin import Lines, Runtime, SearchQuery, SearchResult
from agent_hooks.trial import SearchFunction
from evidence.answer.sizes import source_bytes
from evidence.answer.text import counted_files
from evidence.judges.choosing import chosen_judge
from evidence.lecter import Lecter, text_for_model
from evidence.loading import NO_TIME_LIMITS
from evidence.lookup.grep import pattern_words
from evidence.rank.recent_work import RecentWork
from evidence.request import MAX_QUESTION_CHARS, make_request
from evidence.trials.baseline import bm25_lines, grep_lines, own_search_lines
from evidence.trials.search_runs import OwnSearch
from evidence.values import Request, split_lines
from replay_corpus import LineRange


class Repeated(NamedTuple):
    """What one of the agent's own searches prints at this commit."""

    lines: Sequence[Lines] = ()
    complete: bool = False


class Searcher:
    """`search` is an outside search, which answers in Lecter's place."""

    def __init__(self, runtime: Runtime, commit: str, search: SearchFunction | None = None) -> None:
        self.lecter = Lecter(runtime, NO_TIME_LIMITS, at=commit, for_model=True)
        self._runtime = runtime
        self._corpus = self.lecter.discovery.corpus
        self._search = search

    def answer(
        self, question: SearchQuery, recent: RecentWork | None = None, context: int = 0, count: bool = False
    ) -> SearchResult | None:
        """None if the judge failed."""
        if self._search:
            answer = self._search(question)
            return SearchResult(
                lines=self._within_budget(answer.lines, self._max_bytes(question)), size=answer.size
            )
        try:
            request = structs.replace(self._request(question), context=context, count=count)
            self.lecter.focus(request)
        except InputError as error:  # as the agent would be told of a bad pattern or path
            return SearchResult(lines=[], size=len(str(error)))
        judge = chosen_judge(self._runtime)
        findings = self.lecter.discover(request, recent)
        budgets = self.lecter.budgets(request, findings)
        if not question.patterns:  # a prompt is scored by its citations, and has no part in the account
            budgets = structs.replace(budgets, index_bytes=0)
        packet = self.lecter.answer(request, findings, judge, budgets).packet
        if judge and packet.judge != judge.name:
            return None
        lines = [Lines(each.path, each.start_line, each.end_line) for each in packet.citations]
        lines += [Lines(each.path, each.line, each.line) for each in packet.matches]
        lines += [Lines(each.path) for each in counted_files(packet)]
        return SearchResult(lines=lines, size=len(text_for_model(packet)))

    def bm25(self, question: SearchQuery) -> list[Lines]:
        text = " ".join([*map(pattern_words, question.patterns), question.text])
        count = self.lecter.settings["candidates"]
        return bm25_lines(self._corpus, text, count, self._max_bytes(question))

    def widened_matches(self, question: SearchQuery) -> list[Lines]:
        try:
            focus = self.lecter.focus(self._request(question))
        except InputError:
            return []
        return [] if focus.is_widened else grep_lines(self._corpus, focus, self._max_bytes(question))

    def repeat(self, text: str, search: OwnSearch) -> Repeated:
        """With the question's `text`, Lecter finds that it has just made the same search."""
        question = SearchQuery(text=text, patterns=(search.pattern,), paths=search.paths)
        try:
            focus = self.lecter.focus(self._request(question))
        except InputError:
            return Repeated()
        return Repeated(own_search_lines(focus, search.before, search.after), focus.matches.complete)

    def existing(self, ranges: Sequence[LineRange]) -> list[Lines]:
        """The ranges, as far as this commit has them."""
        snapshot = self.lecter.snapshot
        files = snapshot.read(sorted({each.path for each in ranges} & snapshot.files.keys()))
        lengths = {path: len(split_lines(data)) for path, data in files}
        return [
            Lines(each.path, each.start, min(each.end or length, length))
            for each in ranges
            if each.start <= (length := lengths.get(each.path, 0))
        ]

    def _within_budget(self, pointed_at: Sequence[Lines], room: int) -> list[Lines]:
        """An outside search gets the bytes that Lecter does. Of lines that do not fit, only the file counts."""
        snapshot = self.lecter.snapshot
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
        return source_bytes(self.lecter.settings, Request(grep="|".join(question.patterns)))

    def _request(self, question: SearchQuery) -> Request:
        return make_request(question.text[:MAX_QUESTION_CHARS], question.paths, "|".join(question.patterns))
