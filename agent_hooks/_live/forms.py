"""Putting a failed HTTP call into the form that makes a host retry it, or compact and go on."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from agent_hooks.plugin import Decision, Failure

_TOO_LONG = "prompt is too long"
_OVERFLOW_CODE = "context_length_exceeded"
_FIRST_WAIT = 1
"""Seconds. Codex retries a 429 only if it names a wait."""
_STALE_HEADERS = ("content-length", "content-encoding", "transfer-encoding", "connection", "etag")


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: str


class Api(NamedTuple):
    """The error bodies that the clients of one API act on, each made from the original text."""

    unavailable: Callable[[str], Any]
    overflow: Callable[[str], Any] | None


def _error(kind: str, text: str, code: str | None = None) -> Any:
    """Both Anthropic's and OpenAI's clients read this shape."""
    return {"type": "error", "error": {"type": kind, "message": text} | ({"code": code} if code else {})}


ANTHROPIC = Api(
    lambda text: _error("api_error", text),
    lambda text: _error(
        "invalid_request_error", text if text.startswith(_TOO_LONG) else f"{_TOO_LONG}: {text}"
    ),
)
OPENAI = Api(
    lambda text: _error("server_error", text),
    lambda text: _error("invalid_request_error", text, _OVERFLOW_CODE),
)
# Gemini CLI compacts by token count alone, whatever an error says.
GEMINI = Api(lambda text: {"error": {"code": 503, "message": text, "status": "UNAVAILABLE"}}, None)

_PATHS = (
    (re.compile(r"/messages/?$|:(streamR|r)awPredict$"), ANTHROPIC),
    (re.compile(r"/(responses|responses/compact|completions)/?$"), OPENAI),
    (re.compile(r":(streamG|g)enerateContent$"), GEMINI),
)


def api_at(path: str) -> Api | None:
    """Whose API a request's path belongs to. None means that it is not a model call."""
    return next((api for pattern, api in _PATHS if pattern.search(path)), None)


def reword(api: Api, failure: Failure, decision: Decision) -> Reply | None:
    """The reply that makes the host act on the decision. None means that the original should pass."""
    headers = {name: value for name, value in failure.headers.items() if name not in _STALE_HEADERS}
    as_json = {"content-type": "application/json"}
    if decision.action == "shrink" and api.overflow:
        headers = {name: value for name, value in headers.items() if "retry" not in name}
        return Reply(400, headers | as_json, _dump(api.overflow(_text_of(failure))))
    if decision.action != "retry":
        return None
    status = failure.status or 0
    headers["x-should-retry"] = "true"
    if (decision.retry_after is not None or status == 429) and "retry-after" not in headers:
        headers["retry-after"] = str(math.ceil(decision.retry_after or _FIRST_WAIT))
    # Every host retries these, and reads more from the body than we could keep.
    if status == 429 or status >= 500:
        return Reply(status, headers, failure.message)
    return Reply(503, headers | as_json, _dump(api.unavailable(_text_of(failure))))


def _text_of(failure: Failure) -> str:
    try:
        message = json.loads(failure.message)["error"]["message"]
    except (ValueError, RecursionError, LookupError, TypeError):
        message = None
    return message if isinstance(message, str) and message else failure.message or f"HTTP {failure.status}"


def _dump(body: Any) -> str:
    # Half a surrogate pair, which JSON can spell, is not valid UTF-8.
    return json.dumps(body, ensure_ascii=False).encode(errors="replace").decode()
