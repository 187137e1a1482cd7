"""The encodings that source may be in, and how lines are split in each."""

import codecs
import io
import re
from typing import Literal, cast, get_args

# fmt: off
Encoding = Literal[
    "utf-8", "utf-16-le", "utf-16-be", "latin-1", "cp932", "euc_jp", "euc_jis_2004", "iso2022_jp", "gbk", "gb18030",
    "big5hkscs", "cp949", "cp437", "cp850", "cp866", "cp874", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254",
    "cp1255", "cp1256", "cp1257", "cp1258", "iso8859-2", "iso8859-3", "iso8859-4", "iso8859-5", "iso8859-6",
    "iso8859-7", "iso8859-8", "iso8859-10", "iso8859-13", "iso8859-14", "iso8859-15", "iso8859-16", "koi8-r",
    "koi8-u", "mac-cyrillic", "mac-roman",
]
"""Python's names. Traces store them, so none may be removed."""
# fmt: on

_UTF_16_LINES = {
    "utf-16-le": re.compile(rb"(?:..)*?\n\0|.+", re.DOTALL),
    "utf-16-be": re.compile(rb"(?:..)*?\0\n|.+", re.DOTALL),
}


def find_encoding(label: str) -> Encoding | None:
    """The encoding that a browser or Python knows by this label, such as `Shift_JIS` or `cp932`."""
    if label == "utf-8":
        return "utf-8"
    import webencodings

    try:
        found = webencodings.lookup(label) or webencodings.lookup(codecs.lookup(label).name)
        name = (found.codec_info if found else codecs.lookup(label)).name
    except (LookupError, ValueError):
        return None
    return cast(Encoding, name) if name in get_args(Encoding) else None


def decode(data: bytes, encoding: Encoding = "utf-8") -> tuple[str, Encoding]:
    """The text, and the encoding that was used: a byte order mark overrides `encoding`. Bad bytes become U+FFFD."""
    import webencodings

    text, used = webencodings.decode(data, webencodings.Encoding(encoding, codecs.lookup(encoding)))
    return text, encoding if used.name == encoding else used.codec_info.name


def split_lines(data: bytes, encoding: Encoding = "utf-8") -> list[bytes]:
    """Lines as git counts them, each with its ending: only a line feed ends one."""
    return (
        _UTF_16_LINES[encoding].findall(data) if encoding in _UTF_16_LINES else io.BytesIO(data).readlines()
    )
