"""Running the operation again on what a trace recorded. It needs no judge and no source."""

from collections.abc import Sequence
from typing import get_args

from msgspec import structs

from evidence.answer.operation import Operation
from evidence.trace.format import Trace
from evidence.values import Candidate, Judgment, Observation, Packet, Stage, StepName, TraceStep, split_lines

_JUDGED_STEPS, _OTHER_STEPS = get_args(StepName), ("discover", "read", "pack")
_TAKEN_AS_RECORDED = (
    "search",
    "notes",
    "not_searched",
    "missing_words",
    "matches",
    "match_count",
    "unlisted",
    "masked",
)


class Divergence(Exception):
    """The trace does not follow from its own inputs. The message names the first step that differs."""


def replay(trace: Trace) -> Packet:
    """The packet that the trace's candidates, observations, judgments and readings lead to."""
    recording = _Recording(trace)
    operation = Operation(
        trace.question, trace.budgets, recording, lambda citations: trace.suggestions, recording.compare
    )
    if trace.mode == "judged":
        packet = operation.run_judged(trace.candidates, recording)
    elif trace.mode == "ranked":
        packet = operation.run_ranked(
            trace.candidates, trace.confidence, has_matches=bool(trace.packet.match_count)
        )
    else:
        packet = operation.run_opened(trace.candidates)
    packet = structs.replace(packet, **{name: getattr(trace.packet, name) for name in _TAKEN_AS_RECORDED})
    if trace.format < 3:  # it has no `readable`
        packet = structs.replace(
            packet, citations=tuple(structs.replace(each, readable=None) for each in packet.citations)
        )
    last = len(operation.steps)
    for field in packet.__struct_fields__:
        if getattr(packet, field) != getattr(trace.packet, field):
            raise Divergence(f"step {last} (pack) differs: the packet's `{field}` is not the recorded one")
    if len(trace.steps) > last:
        raise Divergence(f"step {last + 1} differs: the operation has only {last} steps")
    return packet


class _Recording:
    """Stands in for storage and for the judge, and checks each step as it ends."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._observations = iter(trace.observations)
        self._judged = 0
        self._readings = {each.candidate: each.text.encode(each.encoding) for each in trace.readings}
        self._done = 0
        self._steps = _JUDGED_STEPS if trace.mode == "judged" else _OTHER_STEPS

    @property
    def name(self) -> str:
        steps = self._trace.steps[: self._done + 1]
        return next((step.judge for step in reversed(steps) if step.judge), "")

    def show(self, number: int, candidate: Candidate, stage: Stage) -> str:
        if (observation := next(self._observations, None)) is None:
            raise self._divergence(f"the trace has no {stage} of candidate {number}")
        return observation.text

    def read(self, number: int, candidate: Candidate) -> bytes:
        if number not in self._readings or not _fits(candidate, self._readings[number]):
            raise self._divergence(f"the trace has no reading that fits the reference of candidate {number}")
        return self._readings[number]

    def judge(self, question: str, observations: Sequence[Observation]) -> Sequence[Judgment]:
        start, self._judged = self._judged, self._judged + len(observations)
        if tuple(observations) != self._trace.observations[start : self._judged]:
            raise self._divergence("the recorded observations are not of these candidates")
        return self._trace.judgments[start : self._judged]

    def compare(self, step: TraceStep) -> None:
        if (
            self._done >= len(self._trace.steps)
            or (recorded := self._trace.steps[self._done]).name != step.name
        ):
            raise self._divergence("the trace does not have it")
        if step.candidates != recorded.candidates:
            raise self._divergence(
                f"it gives {list(step.candidates)}, and the trace has {list(recorded.candidates)}"
            )
        if step.judge != recorded.judge:
            raise self._divergence("it does not have the recorded judge")
        if step != recorded:
            raise self._divergence("its text does not have the recorded digests")
        if unused := self._unused(step):
            raise self._divergence(f"the trace has {unused} that are not this step's")
        self._done += 1

    def _unused(self, step: TraceStep) -> str:
        """The name of any recorded input that is left over after the last step that could use it."""
        if step.name == "discover" and len(self._trace.candidates) > len(step.candidates):
            return "candidates"
        if step.name == "read" and tuple(each.candidate for each in self._trace.readings) != step.candidates:
            return "readings"
        if step.name in ("filter", "pack") and len(self._trace.observations) > self._judged:
            return "observations"
        return ""

    def _divergence(self, how: str) -> Divergence:
        return Divergence(f"step {self._done + 1} ({self._steps[self._done]}) differs: {how}")


def _fits(candidate: Candidate, body: bytes) -> bool:
    """Whether the bytes have the size and the lines that the candidate's reference gives."""
    reference = candidate.reference
    lines = reference.end_line - reference.start_line + 1
    size = reference.end_byte - reference.start_byte
    return len(body) == size and len(split_lines(body, candidate.encoding)) == lines
