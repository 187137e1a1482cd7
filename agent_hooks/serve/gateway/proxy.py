"""The ASGI application: forward a request, stream the reply, and rewrite it only if it is a failure."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterable, Iterable
from functools import lru_cache
from urllib.parse import SplitResult

import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from agent_hooks.live.error_responses import client_at
from agent_hooks.plugin import Failure
from agent_hooks.serve.gateway.error_body import ErrorBody
from agent_hooks.serve.gateway.error_handler import ErrorHandler, ModelRequest
from agent_hooks.serve.gateway.upstream import shown
from replay_corpus.base.deadline import Deadline

MAX_REQUEST_BYTES = 256_000_000
_ERROR_SECONDS = 15
"""The longest that an error is held back, to read its body and to ask the hooks."""
_READING_SHARE = 0.1
"""The part of that time which the body gets. An error whose body takes longer passes unread."""
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_STREAMED_ERROR = re.compile(rb'(?m)^(event: ?(error|response\.failed)|data: ?\{"error")')
_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer "
    b"transfer-encoding upgrade".split()
)

Headers = list[tuple[bytes, bytes]]


class Proxy:
    def __init__(self, upstream: SplitResult, client: httpx.AsyncClient, error_handler: ErrorHandler) -> None:
        self._upstream = upstream
        origin = httpx.URL(f"{upstream.scheme}://{upstream.netloc}")
        # Cached, since building a URL takes a tenth of a call's time.
        self._url_for = lru_cache(lambda target: origin.copy_with(raw_path=target))
        self._base = httpx.URL(path=upstream.path.rstrip("/") or "/").raw_path.rstrip(b"/")
        self._error_handler = error_handler
        self._client = client

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            refusal = _refusal(request)
            body = None if refusal else await _read_body(request)
        except ClientDisconnect:
            return
        if body is None:
            refusal = refusal or _error(413, f"the request is over {MAX_REQUEST_BYTES:,} bytes")
            await refusal(scope, receive, send)
            return
        # With the body read, the only message left to receive is that the client has disconnected.
        forwarding = asyncio.ensure_future(self._forward(request, body, send))
        hang_up = asyncio.ensure_future(receive())
        try:
            await asyncio.wait((forwarding, hang_up), return_when=asyncio.FIRST_COMPLETED)
        finally:
            hang_up.cancel()
            forwarding.cancel()
        # A reply that the upstream broke off is left unfinished, so that the client sees the break too.
        with contextlib.suppress(asyncio.CancelledError, httpx.HTTPError):
            await forwarding

    async def _forward(self, request: Request, body: bytes, send: Send) -> None:
        sender = client_at(request.scope["path"], request.headers) if request.method == "POST" else None
        call = ModelRequest(sender, request.headers, body) if sender else None
        try:
            answer = await self._client.send(self._outgoing(request, body), stream=True)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            await self._bad_gateway(error)(request.scope, request.receive, send)
            return
        async with contextlib.aclosing(answer):
            if call and answer.is_error:
                await self._pass_error(request, call, answer, send)
                return
            watched = call if answer.is_success and self._error_handler.awaits_outcome else None
            headers = _end_to_end(answer.headers.raw)
            await self._stream(answer.status_code, headers, answer.aiter_raw(), send, watched)

    async def _pass_error(
        self, request: Request, call: ModelRequest, answer: httpx.Response, send: Send
    ) -> None:
        """Pass on a model call's error, with no other change than the hooks' decision needs."""
        deadline = Deadline(_ERROR_SECONDS)
        status, headers = answer.status_code, _end_to_end(answer.headers.raw)
        pairs = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers]
        async with contextlib.aclosing(ErrorBody(answer)) as body:
            try:
                text = await body.text(deadline.share(_READING_SHARE))
            except httpx.HTTPError as error:
                await self._bad_gateway(error)(request.scope, request.receive, send)
                return
            failure = None if text is None else Failure(message=text, status=status, headers=dict(pairs))
            if failure and (change := await self._error_handler.failed(call, failure, deadline)):
                status = change.status
                headers = [
                    (name.encode("latin-1"), value.encode("latin-1")) for name, value in change.headers(pairs)
                ]
                if change.body is not None:
                    rewritten = Response(change.body, status)
                    rewritten.raw_headers += headers
                    await rewritten(request.scope, request.receive, send)
                    return
            await self._stream(status, headers, body, send)

    async def _stream(
        self,
        status: int,
        headers: Headers,
        chunks: AsyncIterable[bytes],
        send: Send,
        watched: ModelRequest | None = None,
    ) -> None:
        """Send a response as its chunks arrive. If `watched` is given, the hooks are told that it succeeded."""
        await send({"type": "http.response.start", "status": status, "headers": headers})
        try:
            async for chunk in chunks:
                if watched and _STREAMED_ERROR.search(chunk):
                    watched = None
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        except httpx.HTTPError:
            watched = None
            raise
        finally:  # a client may hang up as soon as it has the last event
            if watched:
                self._error_handler.succeeded(watched)
        await send({"type": "http.response.body"})

    def _bad_gateway(self, error: Exception) -> Response:
        # Other errors' texts can quote a header, and so a key.
        cause = error if isinstance(error, httpx.ConnectError) else type(error).__name__
        return _error(502, f"cannot reach {shown(self._upstream)}: {cause}")

    def _outgoing(self, request: Request, body: bytes) -> httpx.Request:
        query = b"&".join(filter(None, (self._upstream.query.encode(), request.scope["query_string"])))
        target = self._base + request.scope["raw_path"] + (b"?" + query if query else b"")
        replaced = (b"host", b"accept-encoding", b"content-length", b"expect")
        headers = [pair for pair in _end_to_end(request.headers.raw) if pair[0] not in replaced]
        headers.append((b"accept-encoding", b"identity"))  # so that an error can be read
        return httpx.Request(request.method, self._url_for(target), headers=headers, content=body)


def _refusal(request: Request) -> Response | None:
    """Refuse web pages, which can reach loopback by its address or by DNS rebinding, and WebSockets."""
    headers = request.headers
    if not _OWN_HOST.fullmatch(headers.get("host", "")) or not request.scope["raw_path"].startswith(b"/"):
        return _error(403, "only requests addressed to loopback are served")
    if "origin" in headers or headers.get("sec-fetch-site", "none") != "none":
        return _error(403, "requests from web pages are refused")
    if headers.get("upgrade", "").lower() == "websocket":  # on this status Codex falls back to HTTP at once
        return _error(426, "WebSockets are not proxied")
    return None


def _error(status: int, message: str) -> Response:
    error = {"type": "api_error", "message": f"agent-hooks gateway: {message}"}
    return JSONResponse({"type": "error", "error": error}, status)


async def _read_body(request: Request) -> bytes | None:
    """The body, or None if it is over the limit."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            return None
    return bytes(body)


def _end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    lowered = [(name.lower(), value) for name, value in headers]
    named = {
        word.strip() for name, value in lowered if name == b"connection" for word in value.lower().split(b",")
    }
    return [(name, value) for name, value in lowered if name not in _HOP_BY_HOP and name not in named]
