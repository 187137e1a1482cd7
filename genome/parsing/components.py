"""The scripts in a Vue or Svelte component, which the TypeScript grammar can then read."""

import re
from typing import NamedTuple

from genome.parsing.definitions import Span
from genome.parsing.repair import blanked

_SCRIPT = re.compile(
    rb"""\{\{[^\n{}]{0,200}+\}\}|<!--.*?(?:-->|\Z)|<script\b(?P<attributes>(?:"[^"]*+"?|'[^']*+'?|[^>"']++)*+)>?"""
    rb"(?:(?<=/>)|(?P<code>.*?)(?:</script\s*>|\Z))",
    re.DOTALL,
)
_NOT_CODE = re.compile(rb"""\btype\s*=\s*["'](?!module|(?:text|application)/(?:java|type)script)""")
_JSX = re.compile(rb"""\blang\s*=\s*["']?[jt]sx""")
_SOURCE = re.compile(rb"""\bsrc\s*=\s*("[^"]+"|'[^']+')""")
_COMPONENT_TAG = re.compile(rb"<([A-Z]\w*)")


class Scripts(NamedTuple):
    code: bytes
    """The whole file, with spaces in place of everything but its scripts."""
    has_jsx: bool
    sources: list[Span]
    """The `src` of each script that is kept in another file."""
    tags: list[Span]
    """The names of the components that it uses."""


def find_scripts(data: bytes) -> Scripts:
    code, has_jsx, sources = bytearray(blanked(data)), False, []
    for script in _SCRIPT.finditer(data):
        attributes = script["attributes"]
        if attributes is None or _NOT_CODE.search(attributes):
            continue
        has_jsx = has_jsx or bool(_JSX.search(attributes))
        if source := _SOURCE.search(data, *script.span("attributes")):
            sources.append(source.span(1))
        if script["code"]:
            code[script.start("code") : script.end("code")] = script["code"]
    return Scripts(bytes(code), has_jsx, sources, [tag.span(1) for tag in _COMPONENT_TAG.finditer(data)])
