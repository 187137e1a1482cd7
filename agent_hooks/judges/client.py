"""HTTP to a judge, with retries, and errors that name their cause."""

import json
import random
import time
from collections.abc import Callable, Mapping

import httpx

from agent_hooks.base.terminal import one_line
from agent_hooks.base.version import __version__
from agent_hooks.base.waits import retry_after
from agent_hooks.judge import JudgeError
from agent_hooks.judges.endpoint import Endpoint
from agent_hooks.judges.questions import encoded
from agent_hooks.judges.wire import Request, Unavailable, Wire
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.secrets import MASK, mask_secrets

# TypeSafe's and OpenAI's own clients wait and retry like this.
_RETRIES = 2
_FIRST_WAIT = 0.5
_MIN_TIMEOUT = 0.001  # a timeout of 0 would make the socket non-blocking
_MAX_REPLY_BYTES = 20_000_000
_NOT_BY_PROXY = ("all://localhost", "all://127.0.0.1", "all://[::1]")


class Client:
    def __init__(self, endpoint: Endpoint, wire: Wire) -> None:
        self._endpoint = endpoint
        self._wire = wire
        self._http = httpx.Client(
            headers={
                **({"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}),
                "Content-Type": "application/json",
                "User-Agent": f"agent-hook-suite/{__version__}",  # TypeSafe's CDN refuses default names
            },
            # Loading the certificates takes longer than a whole call to a plain-HTTP server nearby.
            verify=endpoint.url.startswith("https:"),
            mounts=dict.fromkeys(_NOT_BY_PROXY),
        )

    def post(self, request: Request, deadline: Deadline, on_call: Callable[[], None]) -> bytes:
        """The body of a successful reply. Raises `JudgeError` or `TimeoutError`. `on_call` is told of each attempt."""
        attempt = 0
        while True:
            on_call()
            wait = _FIRST_WAIT * 2**attempt * random.uniform(0.75, 1)
            try:
                status, headers, body = self._exchange(encoded(request.body), deadline)
            except httpx.ReadTimeout:
                raise TimeoutError from None
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                cause = self._quoted(str(error) or type(error).__name__)
                failure: JudgeError = Unavailable(
                    f"the judge could not be reached at {self._endpoint.shown_url}: {cause}"
                )
            else:
                if status == 200:
                    return body
                text = body[:4000].decode(errors="replace")
                failure = self._wire.refusal(status, text, request) or self._failure(status, text)
                if status not in (408, 429) and status < 500:
                    raise failure
                named = retry_after(headers)
                wait = wait if named is None else named
            left = deadline.left()
            if attempt == _RETRIES or (left is not None and wait >= left):
                raise failure
            time.sleep(wait)
            attempt += 1

    def _exchange(self, request: bytes, deadline: Deadline) -> tuple[int, Mapping[str, str], bytes]:
        with self._http.stream(
            "POST", self._endpoint.url, content=request, timeout=deadline.left() or _MIN_TIMEOUT
        ) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES or deadline.passed():
                    raise JudgeError("the judge's reply was too long or too slow")
            return response.status_code, response.headers, bytes(body)

    def _failure(self, status: int, text: str) -> JudgeError:
        spec, url = self._endpoint.spec, self._endpoint.shown_url
        reply = f"HTTP {status}: {self._quoted(_error_message(text))}"
        if status in (401, 403) and self._endpoint.key:
            return Unavailable(f"the judge refused the key in {spec.key_variable} ({reply})")
        if status in (401, 403):
            return Unavailable(
                f"the judge wants a key: name its variable in {spec.name}.key_variable ({reply})"
            )
        if status in (400, 404) and self._wire.model in text and "model" in text.lower():
            return Unavailable(
                f"the judge refused the model {self._wire.model}: check {spec.name}.model ({reply})"
            )
        if status in (404, 405) or 300 <= status < 400:
            return Unavailable(f"there is no judge at {url}: check {' and '.join(spec.identity)} ({reply})")
        return JudgeError(f"the judge answered {reply}")

    def _quoted(self, text: str) -> str:
        key = self._endpoint.key
        return one_line(mask_secrets(text.replace(key, MASK) if key else text), 200)


def _error_message(text: str) -> str:
    """The message of an error in OpenAI's format, or else the whole text."""
    try:
        return str(json.loads(text)["error"]["message"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return text
