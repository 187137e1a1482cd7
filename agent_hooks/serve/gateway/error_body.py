"""Reading an error's body within limits of size and time, while keeping the raw bytes to forward."""

import asyncio
import zlib
from collections.abc import AsyncIterator

import httpx
import zstandard

from replay_corpus.base.deadline import Deadline

MAX_ERROR_BYTES = 1_000_000
"""A longer error passes unread, whether it is that long as sent or once decompressed."""
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class ErrorBody:
    """Iterating gives the raw body from its first byte, however much of it `text` has read."""

    def __init__(self, response: httpx.Response) -> None:
        self._response = response
        self._chunks = response.aiter_raw()
        self._read = bytearray()
        # Cancelling a read would close the stream, so one that outlasts the deadline is kept for later.
        self._next = self._read_next()

    async def text(self, deadline: Deadline) -> str | None:
        """The decoded body, or None if it is too long, too slow or compressed in a way that cannot be undone."""
        while len(self._read) <= MAX_ERROR_BYTES:
            await asyncio.wait([self._next], timeout=deadline.left())
            if not self._next.done():
                break
            if (chunk := self._next.result()) is None:
                return self._decoded()
            self._read += chunk
            self._next = self._read_next()
        return None

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield bytes(self._read)
        if (chunk := await self._next) is not None:
            yield chunk
            async for chunk in self._chunks:
                yield chunk

    async def aclose(self) -> None:
        self._next.cancel()
        await asyncio.gather(self._next, return_exceptions=True)

    def _read_next(self) -> "asyncio.Future[bytes | None]":
        return asyncio.ensure_future(anext(self._chunks, None))

    def _decoded(self) -> str | None:
        data = _decompressed(bytes(self._read), self._response.headers.get("content-encoding", "identity"))
        if data is None or len(data) > MAX_ERROR_BYTES:
            return None
        media_type = [pair for pair in self._response.headers.raw if pair[0].lower() == b"content-type"]
        try:
            return httpx.Response(self._response.status_code, headers=media_type, content=data).text
        except (ValueError, TypeError, AssertionError):  # the charset names a codec such as `hex`
            return None


def _decompressed(raw: bytes, encoding: str) -> bytes | None:
    """Decompresses at most one byte more than the limit, so that the caller can tell that it was exceeded."""
    try:
        match encoding.lower():
            case "identity" | "":
                return raw
            case "gzip" | "deflate":
                return zlib.decompressobj(_GZIP_OR_ZLIB).decompress(raw, MAX_ERROR_BYTES + 1)
            case "zstd":
                return zstandard.ZstdDecompressor().stream_reader(raw).read(MAX_ERROR_BYTES + 1)
    except (zlib.error, zstandard.ZstdError):
        pass
    return None
