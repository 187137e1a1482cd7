"""The ASGI application: forward a request, stream the reply, and reword it only if it is a failure."""

import asyncio
import contextlib
import os
import re
from collections.abc import AsyncIterator, Iterable
from functools import lru_cache
from urllib.parse import SplitResult

import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from agent_hooks._live.forms import api_at
from agent_hooks._serve.gateway.error_handler import ErrorHandler, ModelRequest
from agent_hooks._serve.gateway.upstream import is_loopback, shown
from agent_hooks.plugin import Failure

MAX_REQUEST_BYTES = 256_000_000
MAX_ERROR_BYTES = 1_000_000
"""A longer error passes unread."""
_CONNECT_SECONDS = 30
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_STREAMED_ERROR = re.compile(rb'(?m)^(event: ?(error|response\.failed)|data: ?\{"error")')
_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer "
    b"transfer-encoding upgrade".split()
)
_EXTRA_AUTHORITIES = ("NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")

Headers = list[tuple[bytes, bytes]]


class Proxy:
    def __init__(self, upstream: SplitResult, error_handler: ErrorHandler) -> None:
        self._upstream = upstream
        origin = httpx.URL(f"{upstream.scheme}://{upstream.netloc}")
        # Building a URL is a tenth of a call's time.
        self._url_for = lru_cache(lambda target: origin.copy_with(raw_path=target))
        self._base = httpx.URL(path=upstream.path.rstrip("/") or "/").raw_path.rstrip(b"/")
        self._error_handler = error_handler
        self._client = _client(upstream)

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
        # With the body read, all that can still be received is word that the client has gone.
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
        api = api_at(request.scope["path"]) if request.method == "POST" else None
        call = ModelRequest(api, request.headers, body) if api else None
        try:
            answer = await self._client.send(self._outgoing(request, body), stream=True)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            await self._bad_gateway(error)(request.scope, request.receive, send)
            return
        async with contextlib.aclosing(answer):
            chunks, head = answer.aiter_raw(), b""
            if call and answer.is_error:
                try:
                    head = await _read_up_to(chunks, MAX_ERROR_BYTES)
                except httpx.HTTPError as error:
                    await self._bad_gateway(error)(request.scope, request.receive, send)
                    return
                failure = _failure(answer, head)
                if failure and (reply := await self._error_handler.failed(call, failure)):
                    reworded = Response(reply.body, reply.status, reply.headers)
                    await reworded(request.scope, request.receive, send)
                    return
            watched = call if answer.is_success and self._error_handler.awaits_outcome else None
            await self._stream(answer, head, chunks, send, watched)

    async def _stream(
        self,
        answer: httpx.Response,
        head: bytes,
        chunks: AsyncIterator[bytes],
        send: Send,
        watched: ModelRequest | None,
    ) -> None:
        headers = _end_to_end(answer.headers.raw)
        await send({"type": "http.response.start", "status": answer.status_code, "headers": headers})
        if head:
            await send({"type": "http.response.body", "body": head, "more_body": True})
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


def _client(upstream: SplitResult) -> httpx.AsyncClient:
    authorities = httpx.create_ssl_context()
    for file in filter(os.path.isfile, (os.environ.get(name, "") for name in _EXTRA_AUTHORITIES)):
        authorities.load_verify_locations(file)
    return httpx.AsyncClient(
        verify=authorities,
        trust_env=not is_loopback(upstream),
        # How long a model may think is the agent's choice.
        timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
    )


def _refusal(request: Request) -> Response | None:
    """A web page can reach loopback, by its address or by rebinding a name to it. No agent sends these headers."""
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
    body = await _read_up_to(request.stream(), MAX_REQUEST_BYTES)
    return body if len(body) <= MAX_REQUEST_BYTES else None


async def _read_up_to(chunks: AsyncIterator[bytes], limit: int) -> bytes:
    """All of it, or the first chunks that pass the limit."""
    data = bytearray()
    async for chunk in chunks:
        data += chunk
        if len(data) > limit:
            break
    return bytes(data)


def _failure(answer: httpx.Response, raw: bytes) -> Failure | None:
    """None if the body is too long, or in an encoding that cannot be undone."""
    if len(raw) > MAX_ERROR_BYTES:
        return None
    try:
        decoded = httpx.Response(answer.status_code, headers=answer.headers, content=raw)
    except httpx.DecodingError:
        return None
    if decoded.content == raw and answer.headers.get("content-encoding", "identity") != "identity":
        return None
    headers = {
        name.decode("latin-1"): value.decode("latin-1") for name, value in _end_to_end(answer.headers.raw)
    }
    return Failure(message=decoded.text, status=answer.status_code, headers=headers)


def _end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    lowered = [(name.lower(), value) for name, value in headers]
    named = {
        word.strip() for name, value in lowered if name == b"connection" for word in value.lower().split(b",")
    }
    return [(name, value) for name, value in lowered if name not in _HOP_BY_HOP and name not in named]
