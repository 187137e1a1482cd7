"""Turning whatever a model client raised or returned into a `Failure`, without importing any client."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

from agent_hooks.plugin import Failure

_MAX_CAUSES = 8
_PEEK_BYTES = 65_536
_PLAIN_BASES = (object, BaseException, Exception)


def as_failure(error: object) -> Failure:
    """Read an exception, a response of httpx, requests or their like, a text, or a decoded JSON body."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, BaseException):
        return _from_exception(error)
    if isinstance(error, str | bytes | Mapping):
        return Failure(message=_text(error))
    return Failure(message=_body(error), status=_status(error), headers=_headers(error))


def is_failed_response(value: object) -> bool:
    """Whether a call that raised nothing returned an HTTP error."""
    return _status(value) is not None and _get(value, "headers") is not None


async def read_body(error: object) -> None:
    """Fetch the body of an async httpx response that is still open, which `as_failure` cannot wait for."""
    response = _get(error, "response") if isinstance(error, BaseException) else error
    if _status(response) and (read := _get(response, "aread")):
        with contextlib.suppress(Exception):
            await read()


def _from_exception(error: BaseException) -> Failure:
    chain = _causes(error)
    types = tuple(
        dict.fromkeys(cls.__name__ for each in chain for cls in type(each).__mro__ if cls not in _PLAIN_BASES)
    )
    for each in chain:
        response = _get(each, "response")
        if isinstance(response, Mapping):  # botocore
            meta = response.get("ResponseMetadata", {})
            status, headers = _http_error(meta.get("HTTPStatusCode")), _lowered(meta.get("HTTPHeaders"))
            return Failure(message=str(each), status=status, headers=headers, types=types)
        if status := _status(each) or _status(response):
            message = _body(response) or _body(each) or str(each)
            return Failure(
                message=message, status=status, headers=_headers(response) or _headers(each), types=types
            )
    # No HTTP error: the connection failed, or a stream that began with 200 ended in an error event.
    texts = dict.fromkeys(_text(_get(each, "body")) or str(each) for each in chain)
    return Failure(message="\n".join(filter(None, texts)) or type(error).__name__, types=types)


def _causes(error: BaseException) -> list[BaseException]:
    """The error and those that it was raised `from`. An error that was only being handled is not a cause."""
    chain = [error]
    while len(chain) < _MAX_CAUSES:
        last = chain[-1]
        cause = last.exceptions[0] if isinstance(last, BaseExceptionGroup) else last.__cause__
        if cause is None:
            break
        chain.append(cause)
    return chain


def _status(holder: object) -> int | None:
    statuses = (_http_error(_get(holder, name)) for name in ("status_code", "status", "code"))
    return next(filter(None, statuses), None)


def _http_error(status: object) -> int | None:
    return int(status) if isinstance(status, int) and 400 <= status <= 599 else None


def _headers(holder: object) -> dict[str, str]:
    return _lowered(_get(holder, "headers"))


def _lowered(headers: Any) -> dict[str, str]:
    if not hasattr(headers, "items"):
        return {}
    return {_text(name).lower(): _text(value) for name, value in headers.items()}


def _body(holder: Any) -> str:
    """The body, read in a way that leaves it there for the caller."""
    if _get(holder, "is_stream_consumed") is False and _status(holder):  # httpx keeps what it reads
        with contextlib.suppress(Exception):
            holder.read()
    for name in ("text", "body", "data"):
        if isinstance(value := _get(holder, name), str | bytes | Mapping | list) and value:
            return _text(value)
    with contextlib.suppress(Exception):
        return _text(holder.peek(_PEEK_BYTES))  # urllib
    return ""


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Mapping | list):
        return json.dumps(value if isinstance(value, list) else dict(value), ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def _get(holder: object, name: str) -> Any:
    try:
        return getattr(holder, name, None)
    except Exception:  # a property such as an unread response's `text`
        return None
