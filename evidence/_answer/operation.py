"""The interpreter: the seven steps, their budgets, and the record of what happened."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Protocol

from agent_hooks import InputError
from evidence._answer.packing import pack
from evidence._values import (
    Budgets,
    Candidate,
    Judge,
    Judgment,
    Observation,
    Packet,
    Reading,
    Stage,
    Step,
    StepName,
    digest,
    sha256,
    spell,
)

STRONG_SCORE = 0.5


class Storage(Protocol):
    """Turns a numbered candidate into source."""

    def show(self, number: int, candidate: Candidate, stage: Stage) -> str:
        """The text for a judge."""
        ...

    def read(self, number: int, candidate: Candidate) -> bytes:
        """The exact bytes."""
        ...


class Operation:
    """One question on its way to a packet. `on_step` is told of each step as it ends."""

    def __init__(
        self,
        question: str,
        budgets: Budgets,
        storage: Storage,
        judge: Judge,
        on_step: Callable[[Step], None] = lambda step: None,
    ) -> None:
        self.question = question
        self.budgets = budgets
        self.candidates: list[Candidate] = []
        self.observations: list[Observation] = []
        self.judgments: list[Judgment] = []
        self.readings: list[Reading] = []
        self.steps: list[Step] = []
        self._storage = storage
        self._judge = judge
        self._on_step = on_step

    def run(self, found: Sequence[Candidate]) -> Packet:
        """`found` is discovery's list or the caller's, best first."""
        pool = self._discover(found)
        descriptions = self._observe(pool)
        first = self._judge_descriptions(descriptions)
        shortlist = self._shortlist(first)
        bodies = self._read(shortlist)
        kept = self._filter(shortlist)
        return self._pack(kept, bodies)

    def _discover(self, found: Sequence[Candidate]) -> range:
        self.candidates = list(found[: self.budgets.candidates])
        pool = range(len(self.candidates))
        self._record("discover", pool)
        return pool

    def _observe(self, pool: range) -> dict[int, Observation]:
        shown = self._observations(pool, "description")
        self._record("observe", shown, map(digest, shown.values()))
        return shown

    def _judge_descriptions(self, shown: dict[int, Observation]) -> dict[int, Judgment]:
        judged = self._ask(shown)
        self._record("judge", [n for n in judged if judged[n].keep], judge=self._judge.name)
        return judged

    def _shortlist(self, judged: dict[int, Judgment]) -> list[int]:
        # Labels play no part: a judge that drops everything on a description has still ranked it.
        shortlist = _by_score(judged)[: self.budgets.shortlist]
        self._record("shortlist", shortlist)
        return shortlist

    def _read(self, shortlist: list[int]) -> dict[int, bytes]:
        bodies = {n: self._storage.read(n, self.candidates[n]) for n in shortlist}
        self._record("read", bodies, map(sha256, bodies.values()))
        for n, body in bodies.items():
            text, encoding = spell(body)
            self.readings.append(Reading(candidate=n, text=text, encoding=encoding))
        return bodies

    def _filter(self, shortlist: list[int]) -> dict[int, Judgment]:
        shown = self._observations(shortlist, "body")
        judged = self._ask(shown)
        kept = {n: judged[n] for n in _by_score(judged) if judged[n].keep}
        self._record("filter", kept, map(digest, shown.values()), judge=self._judge.name)
        return kept

    def _pack(self, kept: dict[int, Judgment], bodies: dict[int, bytes]) -> Packet:
        packed, citations, left_out = pack(list(kept), self.candidates, bodies, self.budgets.max_bytes)
        self._record("pack", packed, (sha256(each.text.encode(each.encoding)) for each in citations))
        return Packet(
            question=self.question,
            judge=self._judge.name,
            weak=all(kept[n].score < STRONG_SCORE for n in packed),
            citations=tuple(citations),
            left_out=tuple(left_out),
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

    def _ask(self, shown: dict[int, Observation]) -> dict[int, Judgment]:
        if not shown:
            return {}
        answers = self._judge.judge(self.question, tuple(shown.values()))
        judgments = _checked(answers, len(shown), self._judge.name)
        self.observations += shown.values()
        self.judgments += judgments
        return dict(zip(shown, judgments, strict=True))

    def _record(
        self, name: StepName, numbers: Iterable[int], digests: Iterable[str] = (), judge: str = ""
    ) -> None:
        self.steps.append(Step(name=name, candidates=tuple(numbers), digests=tuple(digests), judge=judge))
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
