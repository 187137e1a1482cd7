"""Editing JSON with comments in place, so that all that is not edited keeps its bytes."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/|\A\ufeff)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    """A member of an object, from its key on, or an element of an array."""

    key: str | int
    start: int
    value: int
    end: int


def parse(text: str, *, last_commas: bool = True) -> Any:
    """Raises `ValueError`, with the line and column."""
    return json.loads(_strict(text) if last_commas else _blank(_COMMENT, text))


def append(text: str, keys: Keys, key: str | None, value: Any) -> str:
    """Add a last member, or with no key a last element, to the container at `keys`, in the file's own style."""
    plain = _strict(text)
    container = _find(plain, keys)
    items = _items(plain, container.value)
    close = container.end - 1
    newline = "\r\n" if "\r\n" in text else "\n"
    outer = _indent_at(text, container.start)
    unit = match[1] if (match := re.search(r'\n([ \t]+)"', text)) else "  "
    indent = _indent_at(text, items[-1].start) if items else outer + unit
    label = "" if key is None else f"{json.dumps(key)}: "
    if items and "\n" not in text[container.value : items[-1].start]:
        return f"{text[: items[-1].end]}, {label}{json.dumps(value)}{text[items[-1].end :]}"

    added = f"\n{label}{json.dumps(value, indent=unit)}".replace("\n", newline + indent)
    after_comments = len(text[:close].rstrip())
    tail = text[after_comments:] if "\n" in text[after_comments:close] else newline + outer + text[close:]
    if not items:
        return text[:after_comments] + added + tail
    end = items[-1].end
    if "," in _blank(_COMMENT, text[end:close]):
        return f"{text[:after_comments]}{added},{tail}"
    return f"{text[:end]},{text[end:after_comments]}{added}{tail}"


def replace(text: str, keys: Keys, value: Any) -> str:
    """Give the item at `keys` another value."""
    item = _find(_strict(text), keys)
    return text[: item.value] + json.dumps(value) + text[item.end :]


def remove(text: str, keys: Keys) -> str:
    """Take out the item at `keys` with its comma. Comments around it stay."""
    plain = _strict(text)
    container = _find(plain, keys[:-1])
    items = _items(plain, container.value)
    index = max(index for index, item in enumerate(items) if item.key == keys[-1])
    item = items[index]
    commas = _blank(_COMMENT, text)
    last = index + 1 == len(items)
    comma = commas.find(",", item.end, container.end if last else items[index + 1].start)
    start = len(text[: item.start].rstrip())
    rest = text[item.end :] if comma < 0 else text[item.end : comma] + text[comma + 1 :]
    if commas[start - 1] != text[start - 1] and not rest.startswith(("\r", "\n")):
        start = item.start  # the line break before it ends a comment
    head = text[:start]
    if comma < 0 and index:
        comma = commas.find(",", items[index - 1].end)
        head = head[:comma] + head[comma + 1 :]
    if len(items) == 1 and start == container.value + 1 and rest.lstrip()[0] in "]}":
        rest = rest.lstrip()
    return head + rest


def has_value(text: str) -> bool:
    """Whether there is more than space and comments."""
    return bool(_blank(_COMMENT, text).strip())


def is_blank(text: str, keys: Keys) -> bool:
    """Whether the container at `keys` has neither items nor comments."""
    container = _find(_strict(text), keys)
    return not text[container.value + 1 : container.end - 1].strip()


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Turn what the pattern captures into spaces, so that every position and line stays as it was."""
    return pattern.sub(lambda match: re.sub(r"[^\n]", " ", match[1]) if match[1] else match[0], text)


def _strict(text: str) -> str:
    return _blank(_LAST_COMMA, _blank(_COMMENT, text))


def _find(plain: str, keys: Keys) -> _Item:
    start = _skip(_GAP, plain, 0)
    item = _Item("", start, start, len(plain.rstrip()))
    for key in keys:
        # Of two equal keys the last counts, as it does for the hosts.
        item = {each.key: each for each in _items(plain, item.value)}[key]
    return item


def _items(plain: str, opening: int) -> list[_Item]:
    items: list[_Item] = []
    end = opening + 1
    while plain[start := _skip(_GAP, plain, end)] not in "]}":
        key, value = len(items), start
        if plain[opening] == "{":
            key, end = _DECODER.raw_decode(plain, start)
            value = _skip(_GAP, plain, end)
        _, end = _DECODER.raw_decode(plain, value)
        items.append(_Item(key, start, value, end))
    return items


def _indent_at(text: str, position: int) -> str:
    line = text.rfind("\n", 0, position) + 1
    return text[line : _skip(_INDENT, text, line)]


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
