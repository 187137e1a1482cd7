"""The judgments of an earlier trace, given again."""

from collections.abc import Sequence

from agent_hooks import InputError
from evidence.trace.format import FORMAT, Trace
from evidence.values import Judgment, Observation, digest


class TraceJudge:
    name = "recorded"

    def __init__(self, trace: Trace) -> None:
        self.trace = trace

    def check(self, question: str) -> None:
        if question != self.trace.question:
            raise InputError(
                "the recorded trace is of another question: ask that one, or choose another judge"
            )

    def judge(self, question: str, observations: Sequence[Observation]) -> list[Judgment]:
        self.check(question)
        # Two candidates can look the same, and each has its own judgment.
        recorded: dict[str, list[Judgment]] = {}
        for observation, judgment in zip(self.trace.observations, self.trace.judgments, strict=True):
            recorded.setdefault(digest(observation), []).append(judgment)
        judgments = []
        for each in observations:
            if not (answers := recorded.get(digest(each))):
                cause = "the source or the settings have changed"
                if self.trace.format < FORMAT:
                    cause += ", or the release that recorded it read that file differently"
                raise InputError(
                    f"the recorded trace has no judgment of the {each.stage} of {each.symbol or 'a block'} "
                    f"in {each.path}: {cause}"
                )
            judgments.append(answers.pop(0))
        return judgments
