"""Checking a request, whether it comes from a model, the command line or Python."""

import os
from collections.abc import Iterable

from agent_hooks import InputError
from evidence.lookup.grep import compile_pattern
from evidence.values import Request

MAX_QUESTION_CHARS = 100_000
MAX_BYTES = 1_000_000
_MAX_CONTEXT = 1000
MAX_ITEMS, _MAX_ITEM_CHARS = 100, 2000


def make_request(
    question: object = None,
    path: object = None,
    grep: object = None,
    open: object = None,
    max_bytes: object = None,
    context: object = None,
    count: object = None,
) -> Request:
    """Raises `InputError` for bad arguments. One that is None or empty counts as not given."""
    request = Request(
        question=_text("the question", question),
        paths=_texts("path", path),
        grep=_text("grep", grep),
        open=_texts("open", open),
        max_bytes=_number("max_bytes", max_bytes, 1, MAX_BYTES),
        context=_number("context", context, 0, _MAX_CONTEXT) or 0,
        count=_flag("count", count),
    )
    if len(request.question) > MAX_QUESTION_CHARS:
        raise InputError(f"the question is longer than the limit of {MAX_QUESTION_CHARS:,} characters")
    if not (request.question.strip() or request.grep or request.open):
        raise InputError("the question is empty: give a question, a grep pattern or references to open")
    if request.open and request.grep:
        raise InputError("open returns exactly what it names, so it cannot be combined with grep")
    if request.context and not request.grep:
        raise InputError("context is the lines around each match, so it needs a grep pattern")
    if request.count and (request.context or not request.grep):
        raise InputError(
            "count takes the place of the matching lines, so it needs a grep pattern and no context"
        )
    if request.grep:
        compile_pattern(request.grep)
    return request


def _text(name: str, value: object) -> str:
    if value is not None and not isinstance(value, str):
        raise InputError(f"{name} is not text")
    return value or ""


def _texts(name: str, value: object) -> tuple[str, ...]:
    given = value if isinstance(value, Iterable) and not isinstance(value, str | dict) else [value]
    texts = [_text(name, os.fspath(each) if isinstance(each, os.PathLike) else each) for each in given]
    if len(texts) > MAX_ITEMS or any(len(text) > _MAX_ITEM_CHARS for text in texts):
        raise InputError(
            f"{name} takes at most {MAX_ITEMS} values, of at most {_MAX_ITEM_CHARS:,} characters each"
        )
    return tuple(dict.fromkeys(text for text in texts if text.strip()))


def _flag(name: str, value: object) -> bool:
    if value is not None and not isinstance(value, bool):
        raise InputError(f"{name} must be true or false")
    return bool(value)


def _number(name: str, value: object, least: int, most: int) -> int | None:
    if isinstance(value, float) and value.is_integer():  # some models write every number so
        value = int(value)
    if value is None or (type(value) is int and least <= value <= most):
        return value
    raise InputError(f"{name} must be a whole number, at least {least} and at most {most:,}")
