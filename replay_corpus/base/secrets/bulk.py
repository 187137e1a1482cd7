"""Masking the thousands of texts in a log at once.

`mask_secrets` takes about a second for a megabyte, which would make reading logs five times as slow. So the texts are
first searched together for hints of a secret, and only the lines with a hint go to `mask_secrets`. A test checks that
the hints cover the example of every rule.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import accumulate

from replay_corpus.base.secrets import mask_secrets, rules

_ASSIGNED = r"""[a-z\d_-]{0,22}+[\\"'\]*)]{0,4}+(?:[ \t]*+(?:[:=>|?(\xef]|or )|(?<=["']),|,?\s++["']?value)"""
_IN_SENTENCE = r"""(?: provided| is| was)?:? [\\"'`]{0,3}[\w*+/=-]{12}"""
_PREFIXES = {
    "-": "sk xai pplx nvapi tvly glpat gldt glrt pypi xox. xapp gocspx pmak sq0...",
    "_": "gh[pousr] pat sk hf r8 fw npm v[12] shpss whsec sbp live k_test b_secret n_api ntn sntry. glsa glc figd",
}
# Matched against lower-case UTF-8. Each starts with a literal, which `re` finds ten times as fast as an alternation.
_HINTS = (
    rf"pass(?:w[odr]|phrase|code|ord|e\b|(?!e[sd]|ing){_ASSIGNED}|(?<=[a-z-]pass) )",
    rf"pw(?:(?<!\(pw){_ASSIGNED}|d )",
    rf"key(?:=|-----| block-----|(?<=[a-z_ -]key)(?!s|word){_ASSIGNED}|(?<=[a-z_-]key)[ \"']|{_IN_SENTENCE})",
    rf"token(?:(?!s|i[sz]){_ASSIGNED}|(?<=[a-z_-]token)[ \"']|{_IN_SENTENCE})",
    rf"secret(?:{_ASSIGNED}|[ \"'-])",
    rf"credential{_ASSIGNED}",
    r"auth(?:orization|=|\x22:|(?<=_auth)\W|(?<=masterauth))",
    r"cookie\W{0,4}:",
    r"://(?:[^\s@]{1,600}+@|hooks\.slack|\S{0,8}discord|[^\s?]{1,300}+\?)",
    r"@(?:tcp\(|unix\(|(?<=\w@)[/\w.-]{1,80}+:)",
    r" -(?<!mkdir -)(?<!ls -)(?:[paw]|(?:u|-user) \S*:)",
    r"sig(?:nature)?=",
    r"env \w*(?:pass|pw|token|secret)",
    r"#define \w*(?:pass|pw|token|secret|key)",
    *(
        rf"{joiner}(?<=[a-z\d].)(?=[\w*.-]{{12}})(?:{'|'.join(f'(?<={each}{joiner})' for each in prefixes.split())})"
        for joiner, prefixes in _PREFIXES.items()
    ),
    *("psw", "psk", "bearer ", "identified [bw]", "aiza", r"ya29\.", "eyj", ":aa"),
    *(r"secret\.key", "key-data", r"hvs\.", "atatt3", "8q~"),
    *(r"dp\.[ps]", "key-[\\da-f]{32}", "securestring ", r"""-p(?<=["']-p)"""),
    *(
        "senha",
        "clave",
        "contrase",
        "mdp",
        "nnwort",
        "wachtw",
        "salasana",
        "adgangs",
        "heslo",
        "parola",
        " sandi",
    ),
)
_LETTERS_AND_DIGITS = bytes(ord("a") if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_LONG_WORD = re.compile(b"a" * 20 + b"a*+")
_NAME_OR_HASH = re.compile(rb"(?!akia|asia|abia|acca)[a-z]{20,31}+(?![\w.])|[\da-f]++(?![\w.])")
_NON_ASCII_LETTER = re.compile("[\xc0-\u1fff\u3040-\ud7ff]")
_LINES_WITH_VALUE = re.compile(rb"""[^\n]*+(?:(?:(?<=[|>+\r-])|(?=\s++["']?value))\n[^\n]*+)?""")


def masked_texts(texts: Iterable[str]) -> dict[str, str]:
    """The masked form of each of the texts that holds a secret."""
    originals = list(dict.fromkeys(texts))
    encoded = [text.encode() for text in originals]
    starts = [0, *accumulate([len(data) + 1 for data in encoded])]
    hints: dict[int, list[int]] = {}
    for position in sorted(_hint_positions(b"\n".join(encoded).lower())):
        number = bisect_right(starts, position) - 1
        hints.setdefault(number, []).append(position - starts[number])
    masked = {originals[number]: _masked_lines(encoded[number], found) for number, found in hints.items()}
    masked |= {text: mask_secrets(text) for text in originals if _has_foreign_name(text)}
    return {text: new for text, new in masked.items() if new != text}


@cache
def _compiled_hints() -> list[re.Pattern[bytes]]:
    return [re.compile(hint.encode()) for hint in _HINTS]


def _hint_positions(lowered: bytes) -> Iterator[int]:
    for hint in _compiled_hints():
        yield from [found.start() for found in hint.finditer(lowered)]
    for word in _LONG_WORD.finditer(lowered.translate(_LETTERS_AND_DIGITS)):
        if not _NAME_OR_HASH.match(lowered, word.start()):
            yield word.start()


def _has_foreign_name(text: str) -> bool:
    if text.isascii() or not _NON_ASCII_LETTER.search(text):
        return False
    return re.search(rules.names("password-in-other-languages"), text.lower()) is not None


def _masked_lines(data: bytes, hints: list[int]) -> str:
    if b"PRIVATE KEY" in data:  # its lines have no hint of their own
        return mask_secrets(data.decode())
    pieces, done = [], 0
    for position in hints:
        if position >= done and (rest := _LINES_WITH_VALUE.match(data, position)):
            start = max(data.rfind(b"\n", done, position) + 1, done)
            pieces += [data[done:start].decode(), _masked_line(data[start : rest.end()])]
            done = rest.end()
    return "".join([*pieces, data[done:].decode()])


@lru_cache(maxsize=4096)
def _masked_line(line: bytes) -> str:
    return mask_secrets(line.decode())
