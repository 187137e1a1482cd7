"""From the `judge` setting to a judge, and what happens when that judge fails."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from agent_hooks._base.files import read_text
from agent_hooks.judge import JudgeError
from agent_hooks.plugin import JUDGE, Runtime
from evidence._judges.hosted import HostedRanker
from evidence._judges.recorded import TraceJudge
from evidence._trace.format import read_trace
from evidence._values import Judge, Judgment, Observation

_MAX_RECORDING_BYTES = 500_000_000


def chosen_judge(runtime: Runtime) -> Judge | None:
    """None means the local one, which is made for each question."""
    kind, _, file = runtime.settings("evidence")[JUDGE.name].partition(":")
    if kind == "recorded" and (path := Path(file).expanduser()).is_file():
        status = path.stat()
        if _is_trace(path, (status.st_mtime_ns, status.st_size)):
            return TraceJudge(read_trace(path))
    service = runtime.judge("evidence")
    return HostedRanker(service) if service else None


class WithFallback:
    """Once the first judge has failed, the second takes that stage and the rest."""

    def __init__(self, first: Judge, second: Judge) -> None:
        self._judge = first
        self._second = second
        self.failure = ""

    @property
    def name(self) -> str:
        return str(self._judge.name)

    def judge(self, question: str, observations: Sequence[Observation]) -> Sequence[Judgment]:
        try:
            return self._judge.judge(question, observations)
        except JudgeError as error:
            self.failure = f"The judge {self.name} failed ({error}), so the local judge answered."
            self._judge = self._second
            return self._judge.judge(question, observations)


@lru_cache(maxsize=1)
def _is_trace(path: Path, stamp: tuple[int, int]) -> bool:
    """A trial asks for each case, and a recording can be large."""
    try:
        return "steps" in json.loads(read_text(path, limit=_MAX_RECORDING_BYTES))
    except (ValueError, TypeError, RecursionError):
        return False
