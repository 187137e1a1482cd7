"""Other ways to use the same judge on the same candidates, to show what each stage is worth."""

from collections.abc import Sequence

from evidence.values import Judge, Judgment, Observation, Stage


class PriorJudge:
    """Scores as discovery did. It shows what the shortlist costs when no real judge is in use."""

    name = "local"

    def judge(self, question: str, observations: Sequence[Observation]) -> list[Judgment]:
        return [Judgment(keep=True, score=each.prior) for each in observations]


class Varied:
    """Shows a judge only the `stages` given, and counts what it showed. With `labels_only` its scores are lost.

    A stage that the judge is not shown keeps the order that came before it.
    """

    def __init__(self, judge: Judge, stages: Sequence[Stage], *, labels_only: bool = False) -> None:
        self.shown = {"description": 0, "body": 0, "bytes": 0}
        self._judge = judge
        self._stages = stages
        self._labels_only = labels_only
        self._earlier: list[Judgment] = []

    @property
    def name(self) -> str:
        return self._judge.name

    def judge(self, question: str, observations: Sequence[Observation]) -> Sequence[Judgment]:
        stage = observations[0].stage
        if stage not in self._stages:
            best = sorted(self._earlier, key=lambda judgment: -judgment.score)[: len(observations)]
            scores = [each.score for each in best] or [each.prior for each in observations]
            return [Judgment(keep=True, score=score) for score in scores]
        self.shown[stage] += len(observations)
        self.shown["bytes"] += sum(len(each.text.encode()) for each in observations)
        self._earlier = list(self._judge.judge(question, observations))
        if self._labels_only:
            return [Judgment(keep=each.keep, score=float(each.keep)) for each in self._earlier]
        return self._earlier
