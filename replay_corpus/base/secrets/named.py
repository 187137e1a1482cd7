"""Finding secrets by their name, as in `password: word`, in text that may also hold source code.

Any value counts, unless it reads as a reference, a type, an expression or a sentence.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from replay_corpus.base.secrets import rules

_GROUPS = ("password", "key", "token", "constant")
_SUFFIX = r"(?:\d{1,2}|[_-]?(?:confirm(?:ation)?|base|prod(?:uction)?|dev|staging|test|old|new))?"
_SIGN = (
    r"""[\\"'\]*]{0,4}(?:: ?(?:&?str|string)(?= ?=))?[ \t]{0,40}+(?::=|=>|[=\uff1d](?![=~])|[:\uff1a](?!:))"""
    r"(?:\*\*)?[ \t]{0,40}+"
)
_CONTEXT_CHARS = 200
"""How much of the line is looked at on each side of a name, so that time stays linear."""
_MIN_CONSTANT_CHARS = 8

_QUOTED = re.compile(
    r"""[bru]?(?:(?P<escape>\\{1,3})["'](?P<escaped>[^"'\\\n]*+)"""
    r"""|(?P<quote>["'`])(?:(?P=quote){2})?(?P<plain>(?:(?!(?P=quote))[^\\\n]|\\[^\n])*+))"""
)
_WORD = re.compile(
    r"""(?:(?!\\[nr"']|[,&]\w{1,40}=|[,)}\]]++(?![^\s;:.]))[^\s"'`;\u2e80-\ud7ff\uff00-\uffef])*+"""
)
_REST_OF_LINE = re.compile(r"(?:[^\s\\]|\\(?![nr])|[ \t]++(?![#\s]|$|\\[nr]))*+")

_REFERENCE = re.compile(
    r"\$[{(]|\$[A-Za-z_]\w*+(?:$|\W)|\$\d$|[#%]?\{|%[(a-z](?:$|\w*+\))|%\w++%|<[^<>]*+>|https?://|\*++$|\.\.\."
)
_CONSTANT = re.compile(r"[A-Z]++(?:_[A-Z]++)++$")
_KEYWORD = re.compile(
    r"(?:none|null|nil|undefined|void|value|true|false|self|this|await|new|not|lambda|function|async|typeof|yield|return|if"
    r"|match|try|str|string|bytes|int|integer|number|bool|boolean|float|any|unknown|object|dict|list|text|char"
    r"|usize|[iu](?:8|16|32|64)|optional|required|secretstr)[?!:.]?$",
    re.IGNORECASE,
)
_EXPRESSION = re.compile(
    r"[\W_]++$|[(\[]|/[\^\\(\[]|[&*!@:]?[A-Za-z_][\w.:?!>-]{0,80}?(?:[(\[](?!\d\w++$)|<\w|::|->|\?\.)"
)
_VARIABLE = re.compile(r"[&*!@:]?[A-Za-z_]\w*+(?:\.#?\w++)*+[?!:]?$")
_NAMES_A_SECRET = re.compile(
    r"(?:(?<![a-z])(?i:pass(?:word|wd|phrase)?|pwd?|secret|tok(?:en)?|key|cred(?:ential)?|auth)"
    r"|Pass(?:word)?|Secret|Token|Key|Credential)s?(?![a-z\d])"
)
_OPERATOR = re.compile(r" (?:[-+*/|?%]|\|\||&&|\?\?|[=!]?=|or|and|if|as|in|is|for) | \{")
_DECLARATION = re.compile(
    r"(?:\b(?:self|this|cls)\.|\b(?:const|let|var|val|mut|final|if|elif|while|case) |[$@])[\w.]*$"
)
_LINE_START = re.compile(r"""[ \t]*+(?:- |export )?["']?[\w.-]*+$""")
_FUNCTION_WORD = re.compile(
    r"the|an?|your|this|that|it|is|must|should|can|cannot|will|used?|whether|when|see|to|for|no|of",
    re.IGNORECASE,
)


class _Assignment(NamedTuple):
    group: str
    before: str
    """The line up to the part of the name that matched."""
    name: str
    sign: str
    value: str
    """Its first word."""
    after: str

    @property
    def starts_line(self) -> bool:
        return _LINE_START.match(self.before) is not None

    @property
    def ends_line(self) -> bool:
        return not self.after.partition(" #")[0].strip()


def is_secret_name(name: str) -> bool:
    return rules.compiled(f"(?:{rules.names(*_GROUPS)}|authorization|cookie)$").search(name) is not None


def named_values(text: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each secret value, in order."""
    for position, end in rules.parts_with_names(text):
        while name := _name_and_sign().search(text, position, end):
            is_quoted = _QUOTED.match(text, name.end(), name.end() + 5)
            span = _quoted_value(text, name) if is_quoted else _bare_value(text, name)
            position = span[1] if span else name.end()
            if span:
                yield span


@cache
def _name_and_sign() -> re.Pattern[str]:
    groups = "|".join(f"(?P<{group}>{rules.names(group)})" for group in _GROUPS)
    return re.compile(f"(?:{groups}){_SUFFIX}(?P<sign>{_SIGN})", re.IGNORECASE)


def _group(match: re.Match[str]) -> str:
    return next(group for group in _GROUPS if match[group])


def _quoted_value(text: str, name: re.Match[str]) -> tuple[int, int] | None:
    quoted = _QUOTED.match(text, name.end(), name.end() + _CONTEXT_CHARS)
    assert quoted
    part, group = "escaped" if quoted["escape"] else "plain", _group(name)
    value = quoted[part]
    # In `input("Password: ")` the quote closes a string.
    if not value or re.match(r"[),;\]}]++(?:\s|$)|\s|[,+.] ?\w+[(), ]", value) or _is_reference(value):
        return None
    if value.lower() in ("none", "null", "true", "false"):
        return None
    if group == "token" and (len(value) <= 3 or (" " in value and not re.search(r"\d", value))):
        return None
    if group == "constant" and (len(value) < _MIN_CONSTANT_CHARS or " " in value):
        return None
    whole = _QUOTED.match(text, name.end())
    return whole.span(part) if whole else None


def _bare_value(text: str, name: re.Match[str]) -> tuple[int, int] | None:
    start = name.end()
    rest = re.split(r"[\r\n]|\\[nr]", text[start : start + _CONTEXT_CHARS], maxsplit=1)[0]
    before = re.split(r"\n|\\n", text[max(0, name.start() - _CONTEXT_CHARS) : name.start()])[-1]
    value, group = rest[: _end(_WORD, rest, 0)], _group(name)
    found = _Assignment(group, before, name[group], name["sign"], value, rest[len(value) :])
    if not value or _is_reference(rest) or _is_reference(value) or _is_code(found) or _is_prose(found):
        return None
    # A line of YAML, INI or properties holds its value to the end, spaces and all.
    whole_line = found.starts_line and found.sign != "=" and not re.match(r"[,;)}](?:\s|$)", found.after)
    return start, _end(_REST_OF_LINE if whole_line else _WORD, text, start)


def _end(expression: re.Pattern[str], text: str, start: int) -> int:
    match = expression.match(text, start)
    return match.end() if match else start


def _is_reference(value: str) -> bool:
    return bool(_REFERENCE.match(value) or _CONSTANT.match(value))


def _is_code(found: _Assignment) -> bool:
    value, sign = found.value, found.sign.strip()
    if _KEYWORD.match(value):
        return True
    if found.sign == "=" and found.name.isupper():  # a shell script, or a .env file
        return value.startswith("/") or (found.group == "constant" and len(value) < _MIN_CONSTANT_CHARS)
    if _EXPRESSION.match(value):
        return True
    if found.group in ("token", "constant") and len(value) <= (6 if value.isdigit() else 3):
        return True
    if not _VARIABLE.match(value) or re.search(r"\d.*\d|^[A-Za-z]{5,}\d", value):
        return False
    if sign in (":=", "=>") or "]" in sign or _DECLARATION.search(found.before):
        return True
    about_a_secret = _NAMES_A_SECRET.search(value) is not None
    if _OPERATOR.match(found.after) and (about_a_secret or found.sign == " = " or "." in value):
        return True
    if found.after.lstrip().startswith((",", ")", "}")) or (
        found.after.startswith(";") and found.sign != "="
    ):
        return about_a_secret or len(value) <= 3 or re.search(r"[._]|[a-z][A-Z]", value) is not None
    if sign == ":":  # a type, or the last field of an object
        return about_a_secret and not found.name.isupper() and (value[0].isupper() or "." in value)
    return found.sign != "=" and (about_a_secret or "." in value or found.group == "constant")


def _is_prose(found: _Assignment) -> bool:
    if (
        not found.sign.endswith(("= ", ": ", ":", "* "))
        or found.sign == " = "
        or re.search(r"\d", found.value)
    ):
        return False
    if found.group in ("token", "constant") and not (found.starts_line and found.ends_line):
        return True
    if found.ends_line:
        return False
    return bool(_FUNCTION_WORD.fullmatch(found.value)) or (found.starts_line and found.after.endswith("."))
