"""How long a server asked us to wait, from its headers or its text."""

import re
import time
from collections.abc import Mapping

from agent_hooks.base.waits import parse_number, retry_after, seconds_until

_UNIT_NAMES = {
    0.001: "ms msec millisecond milliseconds 毫秒",
    1: "s sec secs second seconds 秒 秒钟 초 segundos secondes sekunden секунд секунды",
    60: "m min mins minute minutes 分钟 分鐘 分 분 minutos minuten minuti минут минуты",
    3600: "h hr hrs hour hours 小时 个小时 小時 時間 시간 hora horas heure heures stunde stunden ore "
    "час часа часов",
    86_400: "d day days 天 días dias jour jours tag tagen giorni день дня дней",
    604_800: "w week weeks 周",
    2_592_000: "month months 个月",
}
_UNITS = {name: seconds for seconds, names in _UNIT_NAMES.items() for name in names.split()}
_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_UP_TO_99 = [
    *f"{_ONES} {_TEENS}".split(),
    *(f"{tens} {ones}".strip() for tens in _TENS.split() for ones in ("", *_ONES.split())),
]
_COUNTS = {word: count for count, word in enumerate(_UP_TO_99, 1)}
_CHINESE_DIGITS = {digit: count for count, digit in enumerate("一二三四五六七八九", 1)} | {"两": 2, "兩": 2}
_CHINESE_COUNT = re.compile(rf"[{''.join(_CHINESE_DIGITS)}十]{{1,3}}(?=个?小[时時]|時間|分[钟鐘]|秒|天)")
_HALF_A_DAY = re.compile(r"\bhalf a day|半天")
_RANGE_END = re.compile(r"(?<=\d)(?:[-~\u2013]| to | or )\d{1,4}(?= ?(?:sec|min|hour|hrs?\b|day|小时|分钟))")
"""Of "2-3 hours", the shorter wait counts."""
# "A moment" or "a few seconds" names no wait. Hours do, since any number of them is too long to retry.
_VAGUE_COUNT = re.compile(
    r"\b(?:an?|a few|a couple of|several|some|many) (?=hour|day|week|month)(?<!half an )"
)
_SPELLED_COUNT = re.compile(rf"\b({'|'.join(sorted(_COUNTS, key=len, reverse=True))})\b")
_CLOCK_SPAN = re.compile(
    r"(?<![\d:])(?<!after )(?<!at )(\d{1,3}):(\d\d):(\d\d)(?![\d:]| ?(?:[ap]m|utc|gmt|z\b))"
)
_ISO_SPAN = re.compile(r"\bp(?:(\d{1,4}d) ?)?(?:t(?=\d)|(?<=d))")

_NUMBER = r"\d{1,12}(?:\.\d{1,12})?(?:e\+?\d\d?)?"
_PART = re.compile(
    rf"({_NUMBER})[ +-]?({'|'.join(sorted(_UNITS, key=len, reverse=True))})(?:\(s\))?(?![a-z\u0430-\u044f])"
)
_SPAN = rf"(?P<span>(?:{_PART.pattern}(?:,? (?:and )?)?){{1,5}})"
_ABOUT = r"(?:(?:about|approx\S{0,7}|around|roughly|at least|up to|another|the next|over) |~ ?){0,2}"
_RESUMES = (
    r"again|retry|retried|resets?|refresh(?:es|ed)?|available|back|resumes?|renew(?:s|ed)?|refill(?:s|ed)?"
    r"|replenish\w{0,2}|restored|recovers?|lift(?:s|ed)|unlock\w{0,2}|unblocked|expires?|allowed|ends|clears?"
)
_PHRASES = tuple(
    re.compile(expression)
    for expression in (
        rf"\b(?:(?:{_RESUMES})(?: later,?)? (?:in|after)|wait(?: for| time)?|(?:retry|reset) (?:delay|time)"
        rf"|time (?:remaining|left|(?:until|to) reset)|cool ?down(?: period)?(?: of| for)?"
        rf"|(?:blocked|locked|paused|suspended|banned|disabled|limited|throttled|cooling down|unavailable) for"
        rf"|через|dentro de|de nuevo en|novamente em|dans|erneut in|es in|tra) ?[:=]? ?{_ABOUT}{_SPAN}",
        rf"{_SPAN}(?: ?(?:之?[后後]|以后|후)|(?:remaining|left|to go|cool ?down|from now)\b"
        rf"|(?:until|before) [\w ]{{0,20}}?(?:{_RESUMES}))",
        rf"(?:等待|剩余时间|还需)[:\uff1a]? ?{_SPAN}",
    )
)
_FIELD_UNIT = r"ms|milliseconds|seconds?|secs?|minutes|mins?|hours|days"
_FIELD = re.compile(
    rf"(?:retry after|(?:resets?|retry|wait|cool ?down)(?: in| after| time| delay)?(?= (?:{_FIELD_UNIT})\b))"
    rf"(?: (?P<unit>{_FIELD_UNIT}))? ?[:=] ?(?P<number>{_NUMBER})"
)
_LOOSE_PHRASE = re.compile(
    r"\b(?:again|retry|wait\w{0,3}|resets?|come back)\b"
    rf"(?:(?!\b(?:or|and|if|unless|last|past|per|every|since|has|have)\b)[a-z :(]){{1,30}}{_SPAN}(?! ?ago)"
)
"""Allows any few words between "retry" and a duration. It is the least reliable, so it is tried last."""
_MOMENT = re.compile(
    rf"(?:(?:{_RESUMES}) (?:at|after|on|time)|until|limit reset):? ?"
    r"(?:(?P<date>\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d)?)(?:\.\d{1,9})?(?P<zone>z|[+-]\d\d:\d\d| utc)"
    r"|(?P<epoch>\d{10}|\d{13})\b)"
)
_LIMIT_SUFFIXES = ("", "-requests", "-tokens", "-input-tokens", "-output-tokens")
_EPOCH_SECONDS, _EPOCH_MILLISECONDS = 10**9, 10**12
"""A number from these sizes up is a Unix time, and not a duration."""


def named_wait(headers: Mapping[str, str], words: str) -> float | None:
    """Seconds to wait, if the server said. `words` is `ParsedError.words`."""
    wait = retry_after(headers)
    if wait is None:
        wait = _until_reset(headers)
    return _from_words(words) if wait is None else wait


def _until_reset(headers: Mapping[str, str]) -> float | None:
    """Every response says when each limit resets. Only a limit that is used up explains this failure."""
    waits = []
    for suffix in _LIMIT_SUFFIXES:
        if headers.get(f"x-ratelimit-remaining{suffix}") == "0":
            reset = headers.get(f"x-ratelimit-reset{suffix}", "")
            number = parse_number(reset)
            waits.append((_seconds(reset) or None) if number is None else _from_number(number))
        if headers.get(f"anthropic-ratelimit{suffix}-remaining") == "0":
            waits.append(seconds_until(headers.get(f"anthropic-ratelimit{suffix}-reset", "")))
    return max((wait for wait in waits if wait is not None), default=None)


def _from_words(words: str) -> float | None:
    if match := _MOMENT.search(words):
        zone = (match["zone"] or "").strip().replace("utc", "z")
        until = (
            _from_number(int(match["epoch"]))
            if match["epoch"]
            else seconds_until(f"{match['date']}{zone}".upper())
        )
        if until:  # a time in the past names no wait
            return until
    words = _with_plain_numbers(words)
    for phrase in _PHRASES:
        if match := phrase.search(words):
            return _seconds(match["span"])
    if match := _FIELD.search(words):
        return round(float(match["number"]) * _UNITS[match["unit"] or "s"], 6)
    match = _LOOSE_PHRASE.search(words)
    return _seconds(match["span"]) if match else None


def _with_plain_numbers(words: str) -> str:
    """The text with durations such as "two hours", "2:00:00" and "PT2H" written as a number and a unit."""
    words = _VAGUE_COUNT.sub("1 ", _HALF_A_DAY.sub("12h", words))
    words = _SPELLED_COUNT.sub(lambda count: str(_COUNTS[count[0]]), words)
    words = _RANGE_END.sub("", _CHINESE_COUNT.sub(_chinese_count, words))
    return _ISO_SPAN.sub(r"\1", _CLOCK_SPAN.sub(r"\1h\2m\3s", words))


def _chinese_count(match: re.Match[str]) -> str:
    tens, ten, ones = match[0].rpartition("十")
    return str((10 * _CHINESE_DIGITS.get(tens, 1) if ten else 0) + _CHINESE_DIGITS.get(ones[:1], 0))


def _from_number(number: float) -> float:
    if number < _EPOCH_SECONDS:
        return number
    return max(0.0, (number / 1000 if number >= _EPOCH_MILLISECONDS else number) - time.time())


def _seconds(span: str) -> float:
    return round(sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(span)), 6)
