"""HTTP to a System One endpoint, with retries."""

import random
import time
from collections.abc import Callable, Mapping

import httpx

from agent_hooks.base.terminal import one_line
from agent_hooks.base.version import __version__
from agent_hooks.base.waits import retry_after
from agent_hooks.judge import JudgeError
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.secrets import MASK, mask_secrets

# The vendor's own client waits and retries like this.
_RETRIES = 2
_FIRST_WAIT = 0.5
_MIN_TIMEOUT = 0.001  # a timeout of 0 would make the socket non-blocking
_MAX_REPLY_BYTES = 20_000_000


class TooManyTokens(JudgeError):
    """The server counted more tokens than our estimate did."""


class Client:
    def __init__(self, url: str, key: str) -> None:
        self._url = url
        self._key = key
        self._http = httpx.Client(
            headers={
                "Authorization": f"Bearer {key}",
                "Content-Type": "application/json",
                "User-Agent": f"agent-hook-suite/{__version__}",  # the service's CDN refuses default names
            },
            # Loading the certificates takes longer than a whole call to a plain-HTTP server nearby.
            verify=url.lower().startswith("https:"),
        )

    def post(self, request: bytes, deadline: Deadline, on_call: Callable[[], None]) -> bytes:
        """The body of a successful reply. Raises `JudgeError`. `on_call` is told of each attempt."""
        attempt = 0
        while True:
            on_call()
            wait = _FIRST_WAIT * 2**attempt * random.uniform(0.75, 1)
            try:
                status, headers, body = self._exchange(request, deadline)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                failure = JudgeError(f"the judge could not be reached: {self._quoted(repr(error))}")
            else:
                if status == 200:
                    return body
                text = body[:4000].decode(errors="replace")
                kind = TooManyTokens if status == 413 or "max_tokens_exceeded" in text else JudgeError
                failure = kind(f"the judge answered HTTP {status}: {self._quoted(text)}")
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
            "POST", self._url, content=request, timeout=deadline.left() or _MIN_TIMEOUT
        ) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES or deadline.passed():
                    raise JudgeError("the judge's reply was too long or too slow")
            return response.status_code, response.headers, bytes(body)

    def _quoted(self, text: str) -> str:
        return one_line(mask_secrets(text.replace(self._key, MASK)), 200)
