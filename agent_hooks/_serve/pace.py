"""How busy the machine is, as this process has felt it."""

import time

STARTED = time.monotonic() - time.process_time()
"""When this process began, by `time.monotonic`."""
_LEAST_WORK_SECONDS = 0.01


def stretched(seconds: float) -> float:
    """A process that has had a tenth of a core so far will need ten times as long for its next step too."""
    return seconds * max(1, (time.monotonic() - STARTED) / max(time.process_time(), _LEAST_WORK_SECONDS))
