"""Spelling every language's imports one way: a path as written, or a module with dots between its parts."""

import re

_MAX_STATEMENT_CHARS = 20_000
_NOISE = re.compile(r"#[^\n]*|//[^\n]*|/\*.*?\*/|\\\r?\n|(?:\s+as\s+|\s*=>\s*)\w+", re.DOTALL)
_KEYWORDS = re.compile(r"^(?:(?:import|use|using|global|static|function|const)\s+)+(?:\w+\s*=\s*)?")
_FROM = re.compile(r"from\s*([\w.]+?)\s*\bimport\b(.*)", re.DOTALL)


def specifiers(statement: str) -> list[str]:
    """What the text of an `@import` names. `a::{b, c as d}` gives `a.b` and `a.c`, and a wildcard is `*`."""
    statement = statement[:_MAX_STATEMENT_CHARS]
    if statement.startswith(("'", '"', "`", "<")) or ("/" in statement and len(statement.split()) == 1):
        return [statement.strip("'\"`<>")]
    statement = _KEYWORDS.sub("", _NOISE.sub(" ", statement))
    if match := _FROM.match(statement):
        statement = f"{match[1]}{'' if match[1].endswith('.') else '.'}{{{match[2]}}}"
    statement = re.sub(r"::|\\", ".", re.sub(r"[\s();]", "", statement))
    found = []
    prefixes = [""]
    for name, mark in re.findall(r"([^{},]*)([{},]|$)", statement):
        if mark == "{":
            prefixes.append(prefixes[-1] + name)
            continue
        if name:
            found.append(prefixes[-1] + name)
        if mark == "}" and len(prefixes) > 1:
            prefixes.pop()
    return found
