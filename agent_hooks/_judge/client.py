"""HTTP to a System One endpoint, with retries."""

import contextlib
import random
import time
from collections.abc import Callable, Mapping

import httpx

from agent_hooks._base.secrets import MASK, mask_secrets
from agent_hooks._base.terminal import one_line
from agent_hooks._base.version import __version__
from agent_hooks.judge import JudgeError

# The vendor's own client waits and retries like this.
_RETRIES = 2
_FIRST_WAIT = 0.5
_MAX_REPLY_BYTES = 20_000_000


class TooManyTokens(JudgeError):
    """The server counts tokens otherwise than our estimate."""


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

    def post(self, request: bytes, deadline: float, on_call: Callable[[], None]) -> bytes:
        """The body of a successful reply. Raises `JudgeError`. The deadline is `time.monotonic`'s."""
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
                wait = _named_wait(headers, wait)
            if attempt == _RETRIES or time.monotonic() + wait >= deadline:
                raise failure
            time.sleep(wait)
            attempt += 1

    def _exchange(self, request: bytes, deadline: float) -> tuple[int, Mapping[str, str], bytes]:
        left = max(0.001, deadline - time.monotonic())
        with self._http.stream("POST", self._url, content=request, timeout=left) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES or time.monotonic() > deadline:
                    raise JudgeError("the judge's reply did not end")
            return response.status_code, response.headers, bytes(body)

    def _quoted(self, text: str) -> str:
        return one_line(mask_secrets(text.replace(self._key, MASK)), 200)


def _named_wait(headers: Mapping[str, str], default: float) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with contextlib.suppress(KeyError, ValueError):
            if (wait := float(headers[name]) * unit) >= 0:
                return wait
    return default
