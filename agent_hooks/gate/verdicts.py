"""The hooks that `impact` found worse in a repository. Each is off there until the user enables it again."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent_hooks.base.dirs import state_dir
from agent_hooks.base.files import write_atomic
from agent_hooks.base.formats import parse_versioned
from agent_hooks.base.repo import Repo
from replay_corpus.base.folders import private_dir

FORMAT = 1
MEASURE_NAMES = {
    "exploring_steps": "exploring steps before the first edit",
    "steps": "steps",
    "tokens": "tokens",
}


class Verdict(NamedTuple):
    measures: list[str]
    """Those on which sessions were worse with the hook on."""
    sessions: int | None
    """How many sessions were compared, if that was stored."""
    overruled: bool = False
    """The user has enabled the hook since."""


def read_verdicts(repo: Repo) -> dict[str, Verdict]:
    """The verdict on each hook that was found worse. A missing or damaged file has none."""
    path = _file(repo)
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        document = parse_versioned(path.read_bytes(), path, FORMAT)
        counts = {hook: int(count) for hook, count in document.get("sessions", {}).items()}
        return {
            hook: Verdict(measures, counts.get(hook), hook in document.get("overruled", ()))
            for hook, keys in document["worse"].items()
            if (measures := [key for key in keys if key in MEASURE_NAMES])
        }
    return {}


def save_verdict(repo: Repo, hook: str, measures: list[str], sessions: int) -> None:
    """Store the measures, if any, on which a comparison of this many sessions found the hook worse.

    Only a comparison of more sessions replaces a verdict, and none turns a hook back on.
    """
    verdicts = read_verdicts(repo)
    earlier = verdicts.get(hook)
    has_more = earlier is None or (earlier.sessions is not None and sessions > earlier.sessions)
    if measures and has_more:
        _write(repo, verdicts | {hook: Verdict(measures, sessions)})
    elif measures and earlier and earlier.sessions is None:  # the user may have overruled these very sessions
        _write(repo, verdicts | {hook: earlier._replace(sessions=sessions)})
    elif has_more and earlier and earlier.overruled:
        _write(repo, {name: each for name, each in verdicts.items() if name != hook})


def overrule_verdict(repo: Repo, hook: str) -> None:
    """Let the hook run again. The verdict is kept, so that the same sessions do not turn it off twice."""
    verdicts = read_verdicts(repo)
    if hook in verdicts:
        _write(repo, verdicts | {hook: verdicts[hook]._replace(overruled=True)})


def _write(repo: Repo, verdicts: dict[str, Verdict]) -> None:
    document = {
        "format": FORMAT,
        "worse": {hook: each.measures for hook, each in verdicts.items()},
        "sessions": {hook: each.sessions for hook, each in verdicts.items() if each.sessions is not None},
        "overruled": [hook for hook, each in verdicts.items() if each.overruled],
    }
    private_dir(_file(repo).parent)
    write_atomic(_file(repo), json.dumps(document).encode())


def _file(repo: Repo) -> Path:
    return state_dir() / "usage" / f"{repo.key}.worse.json"
