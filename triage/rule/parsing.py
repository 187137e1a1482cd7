"""Cleaning up an error's text, and finding its status and codes. This takes time linear in its length."""

import html
import re
from dataclasses import dataclass

from agent_hooks.plugin import Failure

# A long error states its cause at its start, in an error field, or under a traceback at its end.
HEAD_CHARS = 5000
MIDDLE_CHARS = 1000
TAIL_CHARS = 2000
_ESCAPE_LEVELS = 4

_BLOB = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{200,}+")
_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|([nrt])|(["'\\/]))""")
# Fields in which servers quote the request or the model's output. Those words say nothing about the error.
_ECHO = re.compile(
    r"""(?<!\\)["'](?:input|messages|prompt|request|request_?[bB]ody\w{0,6}|failed_generation"""
    r"""|flagged_input)["']\s?:\s?(?=["'\[{])"""
)
_JSON_PART = re.compile(r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|[\[{]++|[\]}]++""", re.S)
_ERROR_FIELD = re.compile(r"""(?:[Ee]rror|message|detail)["']?\s?:""")
_PAGE = re.compile(r"<(?:!doctype html|html|head|body|title|h1)\b", re.I)
_UNSEEN = re.compile(r"<(script|style|svg)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)|<[/!a-z][^<>]*+>", re.I | re.S)
_FRAME = re.compile(r'^[ \t]++(?:File "[^\n]*+(?:\n {4}[^\n]*+){0,2}|at [^\n]*:\d+\)?$)', re.M)
_URL = re.compile(r"""\b(?:https?|wss?)://[^\s"'<>\\)\uff0c\u3002]*+|\x1b\[[0-9;]{0,20}m""")
_CODE = re.compile(
    r"""(?:code|type|status|reason|error)["']?\s?[:=]\s?["']?([\w.-]{2,60})(?=["',;)}\]\n]|$)""", re.I
)
_STATUS = re.compile(
    r"""(?:^\W{0,3}|(?:status|code|http(?:/\d(?:\.\d)?)?|error|failed|returned|responded with|response|exception)"""
    r"""[\s"':=(\[-]{1,6})([45]\d\d)(?![\w-]|[.,]\d| tokens| ms)"""
    r"""|[(\[]([45]\d\d)[)\]]"""
    r"""|\b([45]\d\d):? (?:bad |unauthorized|payment req|forbidden|not found|too many|internal s|service |gateway"""
    r"""|status code|(?:client|server) error|request (?:entity|time)|payload too)""",
    re.I,
)
_IDS = re.compile(
    r"""((?:request|trace|correlation|ray|error)[ _-]?id["']?\s?[:=]\s?["']?)[\w.:-]{1,80}"""
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?:req|msg|resp|chatcmpl|gen)[_-](?=\w{0,80}\d)\w{6,80}"
    r"|\b(?=[a-f]{0,15}\d)[0-9a-f]{16,}|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]{0,10}Z?",
    re.I,
)
_NEXT_FIELD = re.compile(r""",\s*+(?=["']\w++["']\s?:)""")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[^\W\d])-(?=[^\W\d])|_")
# Chinese and Japanese put no space before a quoted English error, and `\b` finds no boundary there.
_SCRIPT_BREAK = re.compile(r"(?<=[a-z])(?=[\u3040-\u9fff])|(?<=[\u3040-\u9fff])(?=[a-z])")
_NOISE = re.compile(r"""["`*]|(?<![a-z])'|'(?![a-z])|(?<=\d),(?=\d{3})""")


@dataclass(frozen=True)
class ParsedError:
    """What patterns and judges see of a failure."""

    text: str
    """The message without escapes, markup, stack frames or quoted input, cut to a fixed size."""
    words: str
    """The text in lower case without URLs or quotes, and with `snake_case` and `CamelCase` as separate words."""
    codes: frozenset[str]
    """The values of fields such as `code` and `type`, in lower case."""
    types: frozenset[str]
    status: int | None
    """The HTTP status, or else the first that the text names."""
    statuses: frozenset[int]
    """That status, and any others that the text quotes from an upstream server."""


def parse(failure: Failure) -> ParsedError:
    text = plain_text(failure.message)
    named = [int(match[match.lastindex or 0]) for match in _STATUS.finditer(text)]
    statuses = [failure.status, *named] if failure.status and failure.status >= 400 else named
    return ParsedError(
        text=text,
        words=as_words(text),
        codes=frozenset(code.lower() for code in _CODE.findall(text)),
        types=frozenset(failure.types),
        status=statuses[0] if statuses else None,
        statuses=frozenset(statuses),
    )


def plain_text(message: str) -> str:
    text = _BLOB.sub("<data>", message)
    for _ in range(_ESCAPE_LEVELS):  # each gateway on the way may have put the body inside a JSON string
        text, escapes = _ESCAPE.subn(_unescaped, _without_echoes(text))
        if not escapes:
            break
    if _PAGE.search(text):
        text = " ".join(_UNSEEN.sub(" ", text).split())
    text = _BLOB.sub("<data>", _excerpt(_FRAME.sub("", text).strip()))  # unescaping can join a run of digits
    # Joins the halves of escaped surrogate pairs, and replaces lone ones, which cannot be stored or sent.
    return html.unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def as_words(text: str) -> str:
    # A semicolon ends each field of a body, so that words of two fields do not pass for one phrase.
    fields = _NEXT_FIELD.sub("; ", _URL.sub(" ", text))
    spaced = _WORD_BREAK.sub(" ", fields).lower().replace("\u2019", "'")
    return " ".join(_NOISE.sub("", _SCRIPT_BREAK.sub(" ", spaced)).split())


def without_ids(text: str) -> str:
    """The text without request ids and timestamps, which differ each time."""
    return _IDS.sub(lambda match: f"{match[1] or ''}<id>", text)


def _excerpt(text: str) -> str:
    if len(text) <= HEAD_CHARS + MIDDLE_CHARS + TAIL_CHARS + 2:
        return text
    middle = _ERROR_FIELD.search(text, HEAD_CHARS, len(text) - TAIL_CHARS)
    parts = text[:HEAD_CHARS], text[middle.start() :][:MIDDLE_CHARS] if middle else "", text[-TAIL_CHARS:]
    return "\n".join(parts)


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[1], 16)) if match[1] else "\n" if match[2] else match[3]


def _without_echoes(text: str) -> str:
    kept, position = [], 0
    while echo := _ECHO.search(text, position):
        kept.append(text[position : echo.end()] + "null")
        position = _end_of_value(text, echo.end())
    return "".join(kept) + text[position:]


def _end_of_value(text: str, start: int) -> int:
    """Where the string, list or object at `start` ends, in JSON or in Python's notation."""
    depth = 0
    for part in _JSON_PART.finditer(text, start):
        first, size = text[part.start()], part.end() - part.start()
        depth += size if first in "[{" else -size if first in "]}" else 0
        if depth <= 0:
            return part.end() + depth
    return len(text)
