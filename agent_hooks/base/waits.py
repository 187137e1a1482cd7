"""What a server's headers say about retrying: whether to, and after how long."""

import math
import time
from collections.abc import Mapping


def forbids_retry(headers: Mapping[str, str]) -> bool:
    """Whether the server said not to repeat the request. Anthropic's and OpenAI's clients obey this header."""
    return headers.get("x-should-retry", "").strip().lower() == "false"


def invites_retry(headers: Mapping[str, str]) -> bool:
    """Whether the server said to repeat the request."""
    return headers.get("x-should-retry", "").strip().lower() == "true"


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from `retry-after-ms` or `retry-after`. Header names are in lower case."""
    if (milliseconds := parse_number(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    seconds = parse_number(value)
    return seconds_until(value) if seconds is None and value else seconds


def parse_number(text: str) -> float | None:
    """A finite number that is not negative, or else None."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and number >= 0 else None


def seconds_until(date: str) -> float | None:
    """Seconds from now to an HTTP or ISO date. A date with no zone is in UTC."""
    from datetime import UTC, datetime
    from email.utils import parsedate_to_datetime

    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        try:
            moment = parse(date)
        except (ValueError, OverflowError):
            continue
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return None
