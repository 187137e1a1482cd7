"""Telling code that does something from imports and declarations, which seldom answer a question."""

import re
from enum import IntEnum

# A line starts at `\n`, which `re` finds several times as fast as `^`.
_COMMENT = re.compile(r'\n[ \t]*+(?://|#(?!\s*(?:include|import))|/\*|\*|--).*|"""[^"]*"""')
_IMPORT = re.compile(
    r"""\n[ \t]*+(?:
        (?:import\b|from\ \S+\ import|export\ (?:type\ )?(?=[{*])|(?:pub\S*\ )?use\ |__all__\b)
        [^\n({\[]*(?:\([^)]*\)|\{[^}]*\}|\[[^\]]*\])?
      | (?:package|using|require|require_relative|(?:pub\ )?mod|\#\s*include|\#\s*import)\ (?![(=])
      | (?:const|let|var)\ (?:\w+|\{[^}]*\})\ =\ require\(
      | (?:module\.exports|exports\.\w+)\ =\ (?:[\w.]+;?$|require\(|\{[\w\s,]*\})
      | export\ default\ \w+;?$
      | ["']use\ \w+["']
    ).*""",
    re.MULTILINE | re.VERBOSE,
)
_ACTION = re.compile(
    r"\n[ \t]*+(?:(?:if|for|while|switch|match|try|with|return|await|throw|raise|yield)\b(?![?]?:\s*\w)"
    r"|[\w.$]+\(.*[^,\s]$|[\w.$]+\($|</?[A-Za-z])|=> *[{(]",
    re.MULTILINE,
)
_NO_BODY = re.compile(
    r"[^{}=]*\)[^{}=\n]*;|[^\n]*(?:\n[^\n]*)??:\s+(?:pass|\.\.\.|raise NotImplementedError.*)"
)
_MAX_SIGNATURE_CHARS = 300


class Content(IntEnum):
    CODE = 0
    DECLARATIONS = 1
    """Types, constants, tables of styles or other data, and functions with no body."""
    IMPORTS = 2
    """Nothing but imports, re-exports and lists of exported names."""


def classify(text: str, *, is_function: bool) -> Content:
    """For a chunk of a program. It goes by the look of the lines, so that it works in any language."""
    if is_function:
        is_bare = len(text) <= _MAX_SIGNATURE_CHARS and _NO_BODY.fullmatch(_uncommented(text).strip())
        return Content.DECLARATIONS if is_bare else Content.CODE
    rest, imports = _IMPORT.subn("", _uncommented(text))
    if imports and not rest.strip():
        return Content.IMPORTS
    return Content.CODE if _ACTION.search(rest) else Content.DECLARATIONS


def _uncommented(text: str) -> str:
    return _COMMENT.sub("", f"\n{text}")
