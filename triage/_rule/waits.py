"""How long a server asked us to wait, from its headers or its text."""

import math
import re
import time
from collections.abc import Mapping

_UNITS = {
    **dict.fromkeys(("ms", "millisecond", "milliseconds", "毫秒"), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "秒"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes", "分钟", "分"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "小时"), 3600.0),
    **dict.fromkeys(("d", "day", "days", "天"), 86_400.0),
}
_NUMBER = r"\d{1,12}(?:\.\d{1,12})?"
_PART = re.compile(rf"({_NUMBER}) ?({'|'.join(sorted(_UNITS, key=len, reverse=True))})(?![a-z])")
_SPAN = rf"(?P<span>(?:{_PART.pattern}(?:,? (?:and )?)?){{1,4}})"
_PHRASES = (
    re.compile(
        r"(?:(?:again|retry|resets?|refresh(?:es)?|available|back|resumes?) (?:in|after)|wait(?: for)?|retry delay)"
        rf":? ?(?:about |approximately |at least |~)?{_SPAN}"
    ),
    re.compile(rf"{_SPAN}(?:之?后)"),
)
_FIELD = re.compile(
    rf"(?:retry after(?: (?P<ms>ms)| seconds)?|resets? (?:in |after )?seconds) ?[:=] ?(?P<number>{_NUMBER})"
)
_SPENT_LIMITS = ("requests", "tokens", "input-tokens", "output-tokens")


def named_wait(headers: Mapping[str, str], words: str) -> float | None:
    """Seconds to wait, if the server said. `words` is `Reading.words`."""
    wait = _from_headers(headers)
    return _from_words(words) if wait is None else wait


def _from_headers(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := _number(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    if after := headers.get("retry-after"):
        seconds = _number(after)
        return _until(after) if seconds is None else seconds
    # Every response says when each limit resets. Only one that is used up explains this failure.
    waits = []
    for limit in _SPENT_LIMITS:
        if headers.get(f"x-ratelimit-remaining-{limit}") == "0":
            reset = headers.get(f"x-ratelimit-reset-{limit}", "")
            waits.append(_seconds(reset) or _number(reset))
        if headers.get(f"anthropic-ratelimit-{limit}-remaining") == "0":
            waits.append(_until(headers.get(f"anthropic-ratelimit-{limit}-reset", "")))
    return max((wait for wait in waits if wait is not None), default=None)


def _from_words(words: str) -> float | None:
    for phrase in _PHRASES:
        if match := phrase.search(words):
            return _seconds(match["span"])
    if match := _FIELD.search(words):
        return float(match["number"]) / (1000 if match["ms"] else 1)
    return None


def _seconds(span: str) -> float:
    return round(sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(span)), 6)


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and number >= 0 else None


def _until(date: str) -> float | None:
    """Seconds from now to an HTTP or ISO date."""
    from datetime import UTC, datetime
    from email.utils import parsedate_to_datetime

    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        try:
            moment = parse(date)
        except (ValueError, OverflowError):
            continue
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return None
