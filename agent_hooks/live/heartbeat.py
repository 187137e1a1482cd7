"""When each host last called the hook command, so that `doctor` can spot an install that never runs."""

import os
from contextlib import suppress

from agent_hooks.base.dirs import state_path
from replay_corpus.base.folders import private_dir


def note_call(host: str) -> None:
    try:
        os.utime(state_path("last-call", host))
    except OSError:
        with suppress(OSError):
            (private_dir(state_path("last-call")) / host).touch(mode=0o600)


def last_call(host: str) -> float | None:
    """The time of the host's latest call, as `time.time` gives it, or None if it has made none."""
    try:
        return os.path.getmtime(state_path("last-call", host))
    except OSError:
        return None
