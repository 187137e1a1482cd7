"""From the `judge` setting to a judge."""

import json
from functools import lru_cache
from pathlib import Path

from agent_hooks.base.files import read_text
from agent_hooks.plugin import JUDGE, Runtime
from evidence.judges.hosted import HostedRanker
from evidence.judges.recorded import TraceJudge
from evidence.trace.format import read_trace
from evidence.values import Judge

_MAX_RECORDING_BYTES = 500_000_000


def chosen_judge(runtime: Runtime) -> Judge | None:
    """None means `local`: discovery's own scores decide."""
    kind, _, file = runtime.settings("evidence")[JUDGE.name].partition(":")
    if kind == "recorded" and (path := Path(file).expanduser()).is_file():
        status = path.stat()
        if _is_trace(path, (status.st_mtime_ns, status.st_size)):
            return TraceJudge(read_trace(path))
    service = runtime.judge("evidence")
    return HostedRanker(service) if service else None


@lru_cache(maxsize=1)
def _is_trace(path: Path, stamp: tuple[int, int]) -> bool:
    """Cached by the file's time and size, since a trial asks for each case and a recording can be large."""
    try:
        return "steps" in json.loads(read_text(path, limit=_MAX_RECORDING_BYTES))
    except (ValueError, TypeError, RecursionError):
        return False
