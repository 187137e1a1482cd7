"""Rewriting a failed HTTP call's response so that an agent retries it, compacts and goes on, or stops retrying.

Agents react differently to the same response, so each has a `Client` that holds what was seen in the real program.
"""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from agent_hooks.plugin import Decision, Failure

JOINER = "\u2060"
"""An invisible character. Inside a word, it hides that word from an agent's patterns."""
RETRY_WORDS = re.compile(
    r"429|5\d\d|rate.?limit|rate increased|too many requests|overloaded|unavailable|(server|internal).?error"
    r"|provider.?returned|api_error|upstream|terminated|timed? ?out|try (again|your)|resource.?exhausted",
    re.IGNORECASE,
)
"""pi and opencode retry an error that has these words, whatever its status."""
_OVERFLOW_WORDS = re.compile(
    r"prompt (is )?too long|too long for|context.(length|window|size)|request_too_large|too many tokens"
    r"|token (limit|count)|exceeds the limit of|prompt length|range of input|reduce the length",
    re.IGNORECASE,
)
"""An agent may compact by itself on an error that has these."""
_TOO_LONG = "prompt is too long"
_OVERFLOW_CODE = "context_length_exceeded"
_DEFAULT_WAIT_SECONDS = 1
"""Codex retries a 429 only if it names a wait."""
_BODY_HEADERS = ("content-length", "content-encoding", "transfer-encoding", "connection", "etag")
_RETRY_HEADERS = ("retry-after", "retry-after-ms", "x-should-retry")
_AS_JSON = {"content-type": "application/json"}
_NO_RETRY = {"x-should-retry": "false"}


class Reply(NamedTuple):
    """A whole response, for a shim that was given the original as text."""

    status: int
    headers: dict[str, str]
    body: str


class Rewrite(NamedTuple):
    """What to change in a response. Everything else is kept."""

    status: int
    set_headers: dict[str, str]
    drop_headers: tuple[str, ...] = ()
    body: str | None = None
    """None keeps the original."""

    def headers(self, original: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
        """The new headers, given the original ones with their names in lower case."""
        gone = {*self.set_headers, *self.drop_headers}
        return [*(pair for pair in original if pair[0] not in gone), *self.set_headers.items()]


class Client:
    """A client of OpenAI's API that treats errors as the official SDK does. Each subclass lists its differences.

    `retry`, `shrink` and `stop` return the change that has that effect, or None if the original should pass.
    """

    can_shrink = True
    compacts_once = False
    """If the request is still too long after one compaction, the turn ends."""
    overflow_status = 400

    def rewrite(self, failure: Failure, decision: Decision) -> Rewrite | None:
        if decision.action == "retry":
            return self.retry(failure, decision.retry_after)
        return self.shrink(failure) if decision.action == "shrink" else self.stop(failure)

    def has_own_screen(self, failure: Failure) -> bool:
        """Whether this is a limit that the agent explains by itself, or answers by changing the model."""
        return False

    def own_retries(self, failure: Failure) -> float:
        """How many times the agent would send the call again with no help."""
        return math.inf if _is_usually_retried(failure) else 0

    def shrinking_helps(self, failure: Failure) -> bool:
        """Whether a shrink can save a turn that the agent would have lost."""
        return failure.status != 413 and not _OVERFLOW_WORDS.search(failure.message)

    def retry(self, failure: Failure, wait: float | None) -> Rewrite | None:
        status, headers = failure.status or 0, {"x-should-retry": "true"}
        if (wait is not None or status == 429) and "retry-after" not in failure.headers:
            headers["retry-after"] = str(math.ceil(wait or _DEFAULT_WAIT_SECONDS))
        # Every agent retries these, and reads more from the body than a rewritten one would keep.
        if status == 429 or status >= 500:
            return Rewrite(status, headers)
        return Rewrite(503, headers | _AS_JSON, _BODY_HEADERS, _dump(self._unavailable(_message(failure))))

    def shrink(self, failure: Failure) -> Rewrite | None:
        body = self._overflow(_message(failure))
        if failure.status == self.overflow_status and body["error"].items() <= _error_object(failure).items():
            return None
        return Rewrite(self.overflow_status, _AS_JSON, _BODY_HEADERS + _RETRY_HEADERS, _dump(body))

    def stop(self, failure: Failure) -> Rewrite | None:
        return Rewrite(failure.status or 0, _NO_RETRY) if _is_usually_retried(failure) else None

    def _unavailable(self, text: str) -> Any:
        return _error("server_error", text)

    def _overflow(self, text: str) -> Any:
        return _error("invalid_request_error", text, _OVERFLOW_CODE)


class Anthropic(Client):
    def has_own_screen(self, failure: Failure) -> bool:
        return failure.headers.get("anthropic-ratelimit-unified-status") == "rejected"

    def own_retries(self, failure: Failure) -> float:
        # Claude Code sends a refused call again at once, and in the end with fewer beta features.
        return super().own_retries(failure) or 3

    def shrink(self, failure: Failure) -> Rewrite | None:
        # Claude Code knows llama.cpp's overflow, and shows its text only if it arrives unchanged.
        if failure.status == 400 and "exceeds the available context size" in failure.message:
            return None
        return super().shrink(failure)

    def _unavailable(self, text: str) -> Any:
        return _error("api_error", text)

    def _overflow(self, text: str) -> Any:
        return _error("invalid_request_error", text if text.startswith(_TOO_LONG) else f"{_TOO_LONG}: {text}")


class ClaudeCode(Anthropic):
    compacts_once = True


class Codex(Client):
    def has_own_screen(self, failure: Failure) -> bool:
        error = _error_object(failure)
        limits = ("usage_limit_reached", "usage_not_included", "insufficient_quota")
        return failure.status == 429 and (error.get("type") in limits or error.get("code") in limits)

    def own_retries(self, failure: Failure) -> float:
        gives_up = failure.status == 400 or (failure.status == 429 and "retry-after" not in failure.headers)
        return 0 if gives_up else math.inf

    def shrinking_helps(self, failure: Failure) -> bool:
        return False  # the turn still ends, and Codex compacts at the next prompt

    def stop(self, failure: Failure) -> Rewrite | None:
        """Codex ignores `x-should-retry`, and hides the text of a 429. It prints the body of a 400 as it is."""
        if failure.status == 400:
            return None
        return _bad_request(_encodable(_message(failure)), "text/plain; charset=utf-8")


class CodexTurn(Codex):
    """A streamed request of a turn, as opposed to one of a compaction."""

    def shrink(self, failure: Failure) -> Rewrite | None:
        """Codex replaces the text of an overflow with its own, so the provider's is sent first, as a message."""
        if _error_object(failure).get("code") == _OVERFLOW_CODE:
            return None
        text = _message(failure)
        content = [{"type": "output_text", "text": f"[agent-hooks] The provider refused the request: {text}"}]
        events: list[dict[str, Any]] = [
            {"type": "response.created", "response": {}},
            {
                "type": "response.output_item.done",
                "item": {"type": "message", "role": "assistant", "content": content},
            },
            {"type": "response.failed", "response": {"error": self._overflow(text)["error"]}},
        ]
        body = "".join(f"event: {event['type']}\ndata: {_dump(event)}\n\n" for event in events)
        return Rewrite(200, {"content-type": "text/event-stream"}, _BODY_HEADERS + _RETRY_HEADERS, body)


class Copilot(Client):
    overflow_status = 413  # it compacts on no 400


class Gemini(Client):
    can_shrink = False  # it compacts by token count alone, whatever an error says
    _LIMITS = re.compile(
        r"google\.rpc\.QuotaFailure|QUOTA_EXHAUSTED|INSUFFICIENT_G1_CREDITS|exhausted your capacity"
        r"|limit:\s*0(?!\.?\d)|\bspend(ing)? cap\b"
    )

    def has_own_screen(self, failure: Failure) -> bool:
        return failure.status == 429 and bool(self._LIMITS.search(failure.message))

    def stop(self, failure: Failure) -> Rewrite | None:
        if not _is_usually_retried(failure):
            return None
        error = {"code": 400, "message": _message(failure), "status": "FAILED_PRECONDITION"}
        return _bad_request(_dump({"error": error}))

    def _unavailable(self, text: str) -> Any:
        return {"error": {"code": 503, "message": text, "status": "UNAVAILABLE"}}


class Opencode(Client):
    """It reads OpenAI's form of an error from any provider."""

    def has_own_screen(self, failure: Failure) -> bool:
        return "FreeUsageLimitError" in failure.message or "GoUsageLimitError" in failure.message

    def own_retries(self, failure: Failure) -> float:
        return math.inf if RETRY_WORDS.search(failure.message) else super().own_retries(failure)

    def stop(self, failure: Failure) -> Rewrite | None:
        if not self.own_retries(failure):
            return None
        text = hide_words(RETRY_WORDS, _message(failure))
        return _bad_request(_dump(_error("invalid_request_error", text)))


def client_at(path: str, headers: Mapping[str, str] = {}) -> Client | None:
    """Who sent a request, judging by its path and its headers. None means that it is not a model call."""
    client: Client
    if re.search(r"/messages/?$|:(streamR|r)awPredict$", path):
        client = ClaudeCode() if "x-claude-code-session-id" in headers else Anthropic()
    elif re.search(r"/responses(/compact)?/?$", path):
        if re.search(r'"request_kind":\s*"turn"', headers.get("x-codex-turn-metadata", "")):
            client = CodexTurn()
        else:
            client = (
                Client() if "x-stainless-lang" in headers else Codex()
            )  # the official SDKs send that header
    elif re.search(r"/completions/?$", path):
        client = Client()
    elif re.search(r":(streamG|g)enerateContent$", path):
        client = Gemini()
    else:
        return None
    return Copilot() if "x-initiator" in headers else client


def whole_reply(failure: Failure, change: Rewrite) -> Reply:
    """Apply a change to a response whose body was already decoded."""
    headers = change.headers(pair for pair in failure.headers.items() if pair[0] not in _BODY_HEADERS)
    return Reply(change.status, dict(headers), change.body or failure.message)


def hide_words(words: re.Pattern[str], text: str) -> str:
    """The same text to a reader, in which an agent's patterns no longer find the words."""
    return re.sub(rf"(?={words.pattern})\w", lambda first: first[0] + JOINER, text, flags=words.flags)


def _is_usually_retried(failure: Failure) -> bool:
    """No status means that the connection failed."""
    return failure.status in (None, 408, 409, 429, 499) or (failure.status or 0) >= 500


def _bad_request(body: str, media_type: str = "application/json") -> Rewrite:
    return Rewrite(400, _NO_RETRY | {"content-type": media_type}, _BODY_HEADERS + _RETRY_HEADERS, body)


def _error(kind: str, text: str, code: str | None = None) -> Any:
    """Both Anthropic's and OpenAI's clients read this shape."""
    return {"type": "error", "error": {"type": kind, "message": text} | ({"code": code} if code else {})}


def _message(failure: Failure) -> str:
    """The provider's own words: the error's message, or else the whole body."""
    error = _error_object(failure)
    message, metadata = error.get("message"), error.get("metadata")
    if not isinstance(message, str) or not message:
        return failure.message or f"HTTP {failure.status}"
    # OpenRouter's message says only that a provider failed, and the provider's text is in this field.
    return f"{message}: {metadata['raw']}" if isinstance(metadata, dict) and "raw" in metadata else message


def _error_object(failure: Failure) -> dict[str, Any]:
    try:
        error = json.loads(failure.message)["error"]
    except (ValueError, RecursionError, LookupError, TypeError):
        return {}
    return error if isinstance(error, dict) else {}


def _dump(body: Any) -> str:
    return _encodable(json.dumps(body, ensure_ascii=False))


def _encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, which is not valid UTF-8."""
    return text.encode(errors="replace").decode()
