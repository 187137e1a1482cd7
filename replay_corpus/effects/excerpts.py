"""The part of a long text or of a tool's input that a session keeps."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from replay_corpus.base.secrets import MASK, mask_secrets
from replay_corpus.base.secrets.named import is_secret_name

REPORT_CHARS = 8000
"""Kept of a reply or a subagent's result: enough for a review and its last line."""
RESULT_CHARS = 600
MAX_INPUT_DEPTH = 6
MAX_INPUT_ITEMS = 50

_CUT_LINE = re.compile(r"[^\n]{0,200}+\n(?=.)|\S{0,200}+\s\S{0,200}+\s(?=.)|\S{0,200}+(?=\s)")
_SETTINGS_FILE = re.compile(
    r"(?:^|/)(?:\.[^/]*|[^/.]*|[^/]*(?:conf|settings|secret|credential|passw|environment)[^/]*)$"
    r"|(?:^|/)(?:config|settings|secrets)/[^/]*$"
    r"|\.(?:json[c5]?|ya?ml|toml|ini|cfg|cnf|properties|xml|plist|edn|env|tf|tfvars|hcl|gradle|[ct]sv|txt|pem|key)"
    r"(?:\.\w+)?$",
    re.IGNORECASE,
)
_is_secret_name = lru_cache(maxsize=1024)(is_secret_name)


def is_settings_file(path: str) -> bool:
    """Whether a file may hold settings or data. An excerpt lacks the syntax that shows which values are secret."""
    return _SETTINGS_FILE.search(path) is not None


def clip(text: str, limit: int) -> str:
    """The text, or else its start and its end.

    A secret that is cut in two, or cut off from its name, could no longer be masked. So the start ends with a whole
    word, and the end begins with a whole line, where one is near.
    """
    if len(text) <= limit:
        return text
    half = limit // 2
    if "PRIVATE KEY" in text[:half] or "PRIVATE KEY" in text[-half:]:
        text = mask_secrets(text)
        if len(text) <= limit:
            return text
    start, end = text[:half], text[-half:]
    space = max(start.rfind(" ", -200), start.rfind("\n", -200))
    cut = _CUT_LINE.match(end)
    return f"{start[:space] if space > 0 else start}\n[...]\n{end[cut.end() :] if cut else end}"


def clip_input(value: Any, texts: list[str], depth: int = MAX_INPUT_DEPTH) -> Any:
    """A tool's input with long texts clipped and the values of secret fields masked. Its texts are added to `texts`."""
    kind = type(value)
    if kind is str:
        texts.append(value if len(value) <= RESULT_CHARS else clip(value, RESULT_CHARS))
        return texts[-1]
    if kind is dict:
        return {
            key: MASK if _is_secret_name(key) and type(item) is str else clip_input(item, texts, depth - 1)
            for key, item in (value.items() if depth else ())
        }
    if kind is list:
        items = [clip_input(item, texts, depth - 1) for item in value[:MAX_INPUT_ITEMS]] if depth else []
        for position, item in enumerate(items[:-1]):  # such as ["login", "--password", "word"]
            if type(item) is str and item.startswith("--") and _is_secret_name(item):
                items[position + 1] = MASK
        return items
    if kind is int and not -(2**63) <= value < 2**63:  # the cache's encoding has no larger integers
        return str(value)
    return value


def with_replaced(value: Any, replacements: Mapping[str, str]) -> Any:
    """A tool's input with some of its texts replaced."""
    if isinstance(value, dict):
        return {key: with_replaced(item, replacements) for key, item in value.items()}
    if isinstance(value, list):
        return [with_replaced(item, replacements) for item in value]
    return replacements.get(value, value) if isinstance(value, str) else value
