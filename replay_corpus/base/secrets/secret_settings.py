"""Telling from a setting's name and its value whether the value is a secret."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache

from replay_corpus.base.secrets import rules

Span = tuple[int, int]


class NameKind(Enum):
    """What a name says about its value."""

    SECRET = auto()
    LIKELY = auto()
    """Such as `salt` or `password_admin`. The value is a secret unless it is short, or is a phrase or a place."""
    POSSIBLE = auto()
    """Such as `key` or `password_policy`. The value is a secret only if it looks generated."""
    OTHER = auto()


_MIN_GENERATED_CHARS = 10
_ENVIRONMENT = (
    r"(?:[_.-]?(?:\d{1,2}|confirm(?:ation)?|base|hash|value|prod(?:uction)?|dev|staging|test|old|new))?"
)
_RELATED = r"pass|pw|secret|token|key|credential|auth|salt|pepper|psk|cookie|[_-]pat\b"
RELATED_WORDS = ("auth", "salt", "pepper", "cookie", "pat")
"""Every name that is not of the kind `OTHER` holds one of these, or one of the `words` of a name in `rules.toml`."""
_NAMES_NO_SECRET = re.compile(
    r"(?i:(?:from|existing)_?secret|(?:proxy|[a-z]{1,4}[cs]gi|grpc)_pass|nopasswd|jsonwebtoken"
    r"|(?:[be]os|pad|unk|cls|sep|mask)_token)$"
)
_LIKELY_ENDING = (
    r"(?:\b(?:auth|authorization|salt|pepper|pat)|erlang cookie|(?:root|bind)pw"
    r"|(?:shared|validation|crypt(?:ion)?|hmac|jwt|aes|webhook|service|admin|write|deploy"
    r"|stripe|send ?grid|mailgun|twilio|open ?ai|anthropic|gemini|maps|aws|azure) ?key)$"
)
_WITH_MORE_WORDS = r"(?:password|passwd|secret|api ?key) (?P<more>.++)"
_ABOUT_A_SECRET = (
    r"\b(?:file|path|dir|ur[il]|name|ref|arn|id$|key|env|var|type|mode|method|polic|len|min|max|hash|algo|encod|manag|store"
    r"|provider|backend|source|field|param|header|prefix|label|text|title|hint|prompt|place|error|message|reset|change"
    r"|expir|time|rotat|valid|requir|enabl|regex|pattern|command|helper|template|scan|version|strength|login|auth)"
)
"""In `password_file`, the words after `password` say that the value is not the password itself."""
_PLAIN_VALUE = re.compile(
    r".{0,7}$|.*\s|\d++$|[A-Z\d]++(?:_[A-Z\d]++)++$|[@~]/?[\w-]++/|[a-z]++(?:\.[a-z]++)++$"
)

MIXED = re.compile(r"\d[A-Za-z][^\s\d\"'`]{0,30}+\d")
"""Digits, letters and digits again: what a generated secret nearly always has, and a word or a name seldom has."""
_BASE64 = re.compile(r"[A-Za-z\d+/]++==?")
_REFERENCE = re.compile(
    r"\$[{(]|\$\d$|\$[A-Z_][A-Z\d_]*+$|\$[a-z_]++$|[#%]\{|\{[{%]|\{[\w.:]*+\}$|<%|%\(\w++\)s|%[\w().:]++%$|@[\w.]++@$|<[^<>]*+>$"
    r"|(?i:true|false|yes|no|on|off|null|none|nil|~|read|write|inherit|string|required|optional)$"
    r"|[\^~>=<]{1,2} ?\d++(?:\.[\dx*]++)*+(?:$|[-, ])|\d++\.\d++\.\d++$|workspace:|\.{1,2}/|/run/secrets/|\*++$|\.\.\.$"
    r"""|[A-Za-z_][\w.]{0,80}+\((?:["'][^\n]{0,200}["'])?\);?$"""
)
_PATH_OR_HASH = re.compile(r"sha\d++[-:]|.*/$|\.{0,2}/|https?://|[\w.-]++/[\w./-]*\.[a-z]{2,5}$")


def looks_generated(value: str) -> bool:
    """Whether it reads as a key or a strong password, and not as a word, a path or `password123`."""
    return (
        len(value) >= _MIN_GENERATED_CHARS
        and not re.search(r"[\s{]", value)
        and (MIXED.search(value) or _BASE64.fullmatch(value)) is not None
        and not _PATH_OR_HASH.match(value)
    )


def is_literal(value: str) -> bool:
    """False for an empty value, a switch, a version, a relative path, a placeholder and a reference to a variable."""
    return bool(value.strip()) and not _REFERENCE.match(value.strip())


@lru_cache(maxsize=4096)
def name_kind(name: str) -> NameKind:
    secret = rf"(?:{rules.names('password', 'key', 'token', 'constant')}){_ENVIRONMENT}$"
    several = r"(?:password|api[_-]?key|(?:api|access|auth)[_-]?token)s$"
    name = name.replace(".", "_")
    if not _NAMES_NO_SECRET.search(name):
        if rules.compiled(f"{secret}|{several}").search(name):
            return NameKind.SECRET
        words = re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", name)
        longer = rules.compiled(_WITH_MORE_WORDS).search(words)
        if rules.compiled(_LIKELY_ENDING).search(words) or (
            longer and not rules.compiled(_ABOUT_A_SECRET).search(longer["more"])
        ):
            return NameKind.LIKELY
    return NameKind.POSSIBLE if rules.compiled(_RELATED).search(name) else NameKind.OTHER


def secrets_among(text: str, kind: NameKind, values: Iterable[Span]) -> Iterator[Span]:
    for start, end in values if kind is not NameKind.OTHER else ():
        value = text[start:end].strip()
        is_likely = kind is NameKind.LIKELY and not (_PLAIN_VALUE.match(value) or _PATH_OR_HASH.match(value))
        if is_literal(value) and (kind is NameKind.SECRET or is_likely or looks_generated(value)):
            yield start, end
