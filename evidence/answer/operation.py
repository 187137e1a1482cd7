"""The steps from candidates to a packet. Each is recorded for the trace."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Protocol

from agent_hooks import InputError
from evidence.answer.packing import Packed, pack, pack_by_value
from evidence.answer.suggestions import fit_index
from evidence.values import (
    Budgets,
    Candidate,
    Citation,
    Judge,
    Judgment,
    Observation,
    Packet,
    Reading,
    Stage,
    StepName,
    Suggestion,
    TraceStep,
    decode_exactly,
    digest,
    sha256,
)

STRONG_SCORE = 0.5
LOCAL = "local"
"""The packet's `judge` when there was none."""

Suggest = Callable[[Sequence[Citation]], Iterable[Suggestion]]
"""Given what is cited, what else the caller might open, best first."""


class Storage(Protocol):
    """Turns a numbered candidate into source."""

    def show(self, number: int, candidate: Candidate, stage: Stage) -> str:
        """The text for a judge."""
        ...

    def read(self, number: int, candidate: Candidate) -> bytes:
        """The exact bytes."""
        ...


class Operation:
    """Answers one request. `found` is always best first. `on_step` is called as each step ends."""

    def __init__(
        self,
        question: str,
        budgets: Budgets,
        storage: Storage,
        suggest: Suggest,
        on_step: Callable[[TraceStep], None] = lambda step: None,
    ) -> None:
        self.question = question
        self.budgets = budgets
        self.candidates: list[Candidate] = []
        self.observations: list[Observation] = []
        self.judgments: list[Judgment] = []
        self.readings: list[Reading] = []
        self.suggestions: list[Suggestion] = []
        self.steps: list[TraceStep] = []
        self._storage = storage
        self._suggest = suggest
        self._on_step = on_step

    def run_judged(self, found: Sequence[Candidate], judge: Judge) -> Packet:
        """The judgment of the descriptions decides which bodies the judge sees."""
        pool = self._discover(found)
        descriptions = self._observe(pool)
        first = self._judge_descriptions(judge, descriptions)
        shortlist = self._shortlist(first)
        bodies = self._read(shortlist)
        kept = self._filter(judge, shortlist)
        packed = pack(list(kept), self.candidates, bodies, self.budgets.max_bytes)
        return self._finish(packed, judge.name, [kept[n].score for n in packed.candidates])

    def run_ranked(self, found: Sequence[Candidate], confidence: float, *, has_matches: bool) -> Packet:
        """Discovery's scores decide. A list of matches is an answer even if nothing is cited."""
        bodies = self._read(self._discover(found))
        packed = pack_by_value(self.candidates, bodies, self.budgets)
        return self._finish(packed, LOCAL, [confidence] if packed.candidates or has_matches else [])

    def run_opened(self, found: Sequence[Candidate]) -> Packet:
        """For `open`: packs what the caller named, in order."""
        bodies = self._read(self._discover(found))
        return self._finish(pack(list(bodies), self.candidates, bodies, self.budgets.max_bytes), LOCAL, [1])

    def _discover(self, found: Sequence[Candidate]) -> range:
        self.candidates = list(found[: self.budgets.candidates])
        pool = range(len(self.candidates))
        self._record("discover", pool)
        return pool

    def _observe(self, pool: range) -> dict[int, Observation]:
        shown = self._observations(pool, "description")
        self._record("observe", shown, map(digest, shown.values()))
        return shown

    def _judge_descriptions(self, judge: Judge, shown: dict[int, Observation]) -> dict[int, Judgment]:
        judged = self._ask(judge, shown)
        self._record("judge", [n for n in judged if judged[n].keep], judge=judge.name)
        return judged

    def _shortlist(self, judged: dict[int, Judgment]) -> list[int]:
        # `keep` plays no part: a judge that drops every description has still ranked them.
        shortlist = _by_score(judged)[: self.budgets.shortlist]
        self._record("shortlist", shortlist)
        return shortlist

    def _read(self, numbers: Iterable[int]) -> dict[int, bytes]:
        bodies = {n: self._storage.read(n, self.candidates[n]) for n in numbers}
        self._record("read", bodies, map(sha256, bodies.values()))
        for n, body in bodies.items():
            text, encoding = decode_exactly(body, self.candidates[n].encoding)
            self.readings.append(Reading(candidate=n, text=text, encoding=encoding))
        return bodies

    def _filter(self, judge: Judge, shortlist: list[int]) -> dict[int, Judgment]:
        shown = self._observations(shortlist, "body")
        judged = self._ask(judge, shown)
        kept = {n: judged[n] for n in _by_score(judged) if judged[n].keep}
        self._record("filter", kept, map(digest, shown.values()), judge=judge.name)
        return kept

    def _finish(self, packed: Packed, judge: str, scores: Sequence[float]) -> Packet:
        citations = tuple(packed.citations)
        self._record(
            "pack", packed.candidates, (sha256(each.text.encode(each.encoding)) for each in citations)
        )
        room = self.budgets.index_bytes
        self.suggestions, more = fit_index(self._suggest(citations) if room else (), room)
        return Packet(
            question=self.question,
            judge=str(judge),
            weak=all(score < STRONG_SCORE for score in scores),
            citations=citations,
            left_out=tuple(packed.left_out),
            more=tuple(more),
        )

    def _observations(self, numbers: Iterable[int], stage: Stage) -> dict[int, Observation]:
        return {
            n: Observation(
                stage=stage,
                path=self.candidates[n].reference.path,
                symbol=self.candidates[n].symbol,
                text=self._storage.show(n, self.candidates[n], stage),
                prior=self.candidates[n].prior,
            )
            for n in numbers
        }

    def _ask(self, judge: Judge, shown: dict[int, Observation]) -> dict[int, Judgment]:
        if not shown:
            return {}
        answers = judge.judge(self.question, tuple(shown.values()))
        judgments = _checked(answers, len(shown), judge.name)
        self.observations += shown.values()
        self.judgments += judgments
        return dict(zip(shown, judgments, strict=True))

    def _record(
        self, name: StepName, numbers: Iterable[int], digests: Iterable[str] = (), judge: str = ""
    ) -> None:
        self.steps.append(
            TraceStep(name=name, candidates=tuple(numbers), digests=tuple(digests), judge=str(judge))
        )
        self._on_step(self.steps[-1])


def _by_score(judged: dict[int, Judgment]) -> list[int]:
    """Best first. Ties keep the order in which they were shown."""
    return sorted(judged, key=lambda n: -judged[n].score)


def _checked(answers: Sequence[Judgment], expected: int, judge: str) -> list[Judgment]:
    """A judge may be anyone's code. Its answers become plain values, whatever numeric types it used."""
    given = list(answers) if isinstance(answers, Iterable) else []
    if len(given) != expected:
        raise InputError(f"the judge {judge!r} gave {len(given)} judgments for {expected} observations")
    for answer in given:
        if not (isinstance(answer, Judgment) and isinstance(answer.score, Real) and 0 <= answer.score <= 1):
            raise InputError(f"the judge {judge!r} gave {answer!r}, not a Judgment with a score from 0 to 1")
    return [Judgment(keep=bool(answer.keep), score=float(answer.score)) for answer in given]
