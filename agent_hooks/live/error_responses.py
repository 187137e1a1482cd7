"""Rewriting a failed HTTP call's response into the form that makes a host retry it, or compact and go on."""

import json
import math
import re
from collections.abc import Callable, Container, Iterable
from typing import Any, NamedTuple

from agent_hooks.plugin import Decision, Failure

_TOO_LONG = "prompt is too long"
_OVERFLOW_CODE = "context_length_exceeded"
_DEFAULT_WAIT_SECONDS = 1
"""Codex retries a 429 only if it names a wait."""
_BODY_HEADERS = ("content-length", "content-encoding", "transfer-encoding", "connection", "etag")
_RETRY_HEADERS = ("retry-after", "retry-after-ms", "x-should-retry")
_AS_JSON = {"content-type": "application/json"}


class Reply(NamedTuple):
    """A whole response, for a shim that was given the original as text."""

    status: int
    headers: dict[str, str]
    body: str


class Rewrite(NamedTuple):
    """What to change in a response. All else stays as it came."""

    status: int
    set_headers: dict[str, str]
    drop_headers: tuple[str, ...] = ()
    body: str | None = None
    """None keeps the original."""

    def headers(self, original: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
        """The new headers, from the original ones with their names in lower case."""
        gone = {*self.set_headers, *self.drop_headers}
        return [*(pair for pair in original if pair[0] not in gone), *self.set_headers.items()]


class Api(NamedTuple):
    """The errors that the clients of one API act on. Each body is made from the original error's text."""

    unavailable: Callable[[str], Any]
    overflow: Callable[[str], Any] | None
    overflow_status: int = 400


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


def api_at(path: str, headers: Container[str] = ()) -> Api | None:
    """Whose API a request belongs to, by its path and its headers' names. None means that it is no model call."""
    api = next((api for pattern, api in _PATHS if pattern.search(path)), None)
    # Only Copilot's clients send this header. Copilot CLI compacts on a 413, and on no 400.
    return api._replace(overflow_status=413) if api and "x-initiator" in headers else api


def rewrite_for(api: Api, failure: Failure, decision: Decision) -> Rewrite | None:
    """The change that makes the host act on the decision. None means that the original should pass."""
    error, status = _error_object(failure.message), failure.status or 0
    message = error.get("message")
    text = message if isinstance(message, str) and message else failure.message or f"HTTP {status}"
    if decision.action == "shrink" and api.overflow:
        body = api.overflow(text)
        if status == api.overflow_status and body["error"].items() <= error.items():
            return None  # it is in that form already
        return Rewrite(api.overflow_status, _AS_JSON, _BODY_HEADERS + _RETRY_HEADERS, _dump(body))
    if decision.action != "retry":
        return None
    headers = {"x-should-retry": "true"}
    if (decision.retry_after is not None or status == 429) and "retry-after" not in failure.headers:
        headers["retry-after"] = str(math.ceil(decision.retry_after or _DEFAULT_WAIT_SECONDS))
    # Every host retries these, and reads more from the body than we could keep.
    if status == 429 or status >= 500:
        return Rewrite(status, headers)
    return Rewrite(503, headers | _AS_JSON, _BODY_HEADERS, _dump(api.unavailable(text)))


def reword(api: Api, failure: Failure, decision: Decision) -> Reply | None:
    """`rewrite_for`, applied to a response whose body was already decoded."""
    if (change := rewrite_for(api, failure, decision)) is None:
        return None
    headers = change.headers(pair for pair in failure.headers.items() if pair[0] not in _BODY_HEADERS)
    return Reply(change.status, dict(headers), change.body or failure.message)


def _error_object(body: str) -> dict[str, Any]:
    try:
        error = json.loads(body)["error"]
    except (ValueError, RecursionError, LookupError, TypeError):
        return {}
    return error if isinstance(error, dict) else {}


def _dump(body: Any) -> str:
    # Half a surrogate pair, which JSON can spell, is not valid UTF-8.
    return json.dumps(body, ensure_ascii=False).encode(errors="replace").decode()
