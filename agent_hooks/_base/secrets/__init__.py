"""Masking secrets in text that is stored, reported or sent to a hosted judge.

Time is linear: each expression starts at a literal or at the start of a word, and its long runs never give
characters back. Lines are kept, and ordinary source code is left as it is.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

MASK = "<secret>"

_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)"
    r"""((?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+|[A-Za-z0-9+/=]{16,}+|[\s\\"',+#>]|(?<=\\)[nr]"""
    r"""|[A-Za-z0-9+/=]++(?=[\s\\]{0,4}n?(?:-----END|=)))*+)"""
)
_KEY_LINE = re.compile(r"(\\[nr])|[A-Za-z0-9+/=]{2,}+")

# Tokens that announce themselves. A key may follow an escaped line break or URL-encoded sign directly.
_PREFIXED = re.compile(
    r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))(?:"
    r"(?:sk|csk|xai|pplx|nvapi|tvly|glpat|gldt|glrt|pypi|xox[a-z]|xapp|GOCSPX)-(?P<body>[\w*.-]{12,}+)"
    r"|(?:gh[pousr]|github_pat|gsk|hf|r8|fw|npm|dop_v1|shpat|shpss|whsec|lsv2|sbp|tgp_v1|pcsk|sk|[rp]k_live)"
    r"_(?P<tail>[\w-]{16,}+)"
    r"|AIza[\w-]{20,}+|ya29\.[\w.-]{20,}+|(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b|ABSK[\w+/=]{30,}+"
    r"|dapi[0-9a-f]{32}|SG\.[\w-]{16,64}\.[\w-]{16,}+|AGE-SECRET-KEY-\w{20,}+|[0-9a-f]{32}\.[A-Za-z0-9]{16}\b"
    r"|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)",
    re.ASCII,
)
_PLAIN_WORDS = re.compile(r"[a-z]{1,15}(?:[_.-][a-z]{1,15})++\.?")

# In each of these, what follows the first group is the secret.
_AFTER_A_MARK = tuple(
    re.compile(expression, re.IGNORECASE)
    for expression in (
        r"""(://[^\s:/@"'<>]{0,200}+:)[^\s/"'<>{$]{1,300}(?=@)""",
        r"""(://)[\w-]{20,300}+(?=@)""",
        r"""([?&](?:key|auth|sig|x-amz-credential|[\w-]{0,30}(?:signature|token|api[_-]?key|secret|password))=)"""
        r"""[\w%.~+/=-]{8,}+""",
        r"""(<(?:password|secret|token|apikey)>)[^\s<${]{4,200}+(?=</)""",
        r"""(\bmysql(?:dump|admin)?(?: [^\s|;&]{1,100}+){0,8}? -p)(?![$<])[^\s"']{4,}+""",
        r"""(secret_access_key )[\w/+]{40}""",
        r"""((?-i:(?:SECRET|PASSWORD|TOKEN|API_KEY)(?:_[A-Z0-9]{1,20}+){1,3})=)(?=[a-z]{0,60}\d)[a-z\d]{16,}+""",
        r"""((?-i:_PASSWORD): )(?!str\b|string\b|none\b|null\b)[a-z]\w{3,}+(?![^\r\n])""",
        r"""(authorization[\\"']{0,4}\s?[:=,]\s?[\\"']{0,4}(?:bearer|basic|token|apikey) )[\w.~+/=-]{4,}+""",
        r"""(\bbearer )(?=[a-z_.-]{0,60}\d|[a-z]{24})[\w.~+/=-]{8,}+""",
        r"""(\b(?:set-)?cookie[\\"']{0,4}: ?[\\"']{0,4})[\w.-]{1,100}+=[^\n"'\\]{4,}+""",
        r"""(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]{16,}+""",
        r"""(\s(?:-u|--user) [\w.@-]{1,100}+:)(?![\d$<])[^\s"']{6,}+""",
        r"""(\b(?:key|token|secret|password)(?: provided| is| was)?:? [\\"'`]{0,3}|--(?:password|token|api-key) )"""
        r"""(?=[a-z_*-]{0,60}\d)(?=[\d_*-]{0,60}[a-z])[\w*+/=-]{12,}+(?![(.]\w)""",
    )
)

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|[_.-]pass|[_.-]pwd|secret|token|credentials?|apikey|_auth"
    r"|(?:api|access|secret|private|account|auth|license|master|signing|encryption|subscription|client)[_ -]?key"
    r"|(?-i:_KEY))"
)
_ASSIGNED = re.compile(
    rf"""(?P<name>{_SECRET_NAME})(?P<sign>[\\"'\]]{{0,4}}"""
    r"""(?:: ?(?:str|string))?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20})"""
    r"""(?:(?P<quote>\\{0,3}["'`])(?P<quoted>[^"'`\\\n]++)|(?P<bare>[^\s"'`\\,;&()\[\]{}<>]++)(?P<code>[(\[{<])?)""",
    re.IGNORECASE,
)
_NAMES_A_SECRET = re.compile(rf"(?:{_SECRET_NAME}|authorization|cookie)$", re.IGNORECASE)
_REFERENCE = re.compile(r"[$<{%]|[A-Z]+(?:_[A-Z]+)+$|https?://")

_LONG_WORD = re.compile(r"(?:(?<=\\[nrt])|(?<![A-Za-z0-9])(?!(?<=\\)[nrt]))[A-Za-z0-9]{32,}+")
# Random base-62 text changes between capitals, small letters and digits at 62% of its characters. Names in
# CamelCase do so at about a third.
_RANDOM_CHANGES = 0.45


def mask_secrets(text: str) -> str:
    """The text with each key, token and password replaced by `MASK`."""
    text = _PRIVATE_KEY.sub(lambda key: key[1] + _KEY_LINE.sub(lambda line: line[1] or MASK, key[2]), text)
    text = _PREFIXED.sub(_mask_prefixed, text)
    for expression in _AFTER_A_MARK:
        text = expression.sub(rf"\1{MASK}", text)
    text = _ASSIGNED.sub(_mask_assigned, text)
    return _LONG_WORD.sub(lambda word: MASK if _looks_random(word[0][:200]) else word[0], text)


def mask_data(data: Any) -> Any:
    """JSON data with its secrets masked, those that only their field's name gives away included."""
    if isinstance(data, str):
        return mask_secrets(data)
    if isinstance(data, Mapping):
        return {
            mask_secrets(str(name)): (
                MASK if isinstance(value, str) and _NAMES_A_SECRET.search(str(name)) else mask_data(value)
            )
            for name, value in data.items()
        }
    return [mask_data(each) for each in data] if isinstance(data, list | tuple) else data


def _mask_prefixed(token: re.Match[str]) -> str:
    rest = token["body"] or token["tail"]
    if rest and _PLAIN_WORDS.fullmatch(rest) and not token[0].startswith(("sk-ant-", "sk-proj-", "sk-or-")):
        return token[0]  # a name such as hf_hub_download_to_folder
    return MASK + "." * token[0].endswith(".")


def _mask_assigned(match: re.Match[str]) -> str:
    name, value = match["name"], match["quoted"] or match["bare"]
    if match["code"] or _REFERENCE.match(value) or value.lower() in ("none", "null", "true", "false"):
        return match[0]
    is_password = "pass" in name.lower() or "pwd" in name.lower()
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    if match["quoted"]:
        secret = is_password or (len(value) >= 8 and " " not in value)
    elif name.isupper() and match["sign"] == "=":  # a line of a shell script or a .env file
        secret = is_password or len(value) >= 8
    else:  # in source code, most often another variable
        secret = mixed and len(value) >= (6 if is_password else 10)
    return f"{name}{match['sign']}{match['quote'] or ''}{MASK}" if secret else match[0]


def _looks_random(word: str) -> bool:
    classes = [0 if char.isdigit() else 1 if char.islower() else 2 for char in word]
    changes = sum(one != other for one, other in pairwise(classes))
    return len(set(classes)) == 3 and changes >= _RANDOM_CHANGES * len(word)
