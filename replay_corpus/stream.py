"""From a log's bytes to typed records: compression, encodings, limits and broken lines."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any, TypeVar

import msgspec
import zstandard

from replay_corpus.problems import Problems, UnreadableLog

# After decompression. The longest line in 1.2 GB of public logs is 2.6 MB.
MAX_LOG_BYTES = 1 << 30
MAX_LINE_BYTES = 64 << 20
MAX_DOCUMENT_BYTES = 256 << 20
MAX_LINES = 2_000_000
MAX_BAD_LINES = 10_000
MAX_GLUED_RECORDS = 1000
MAX_SALVAGE_TRIES = 20

BUFFER_BYTES = 1 << 18
ZSTD_STEP_BYTES = 1 << 10
"""At most 32 MiB once unpacked."""
DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, zstandard.ZstdError)
"""What a cut or corrupt archive raises."""

T = TypeVar("T")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ROLE = re.compile(rb'"(?:user|assistant|human)[._"]')
_NOT_SPACE = re.compile(r"[^\s\0\ufeff]")
_LENIENT_JSON = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


class _Pieces(io.RawIOBase):
    """A raw stream over a function that returns the next bytes, and nothing at the end."""

    def __init__(self, next_piece: Callable[[], bytes]) -> None:
        self._next_piece = next_piece
        self._left = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(self._next_piece())
        size = min(len(buffer), len(self._left))
        buffer[:size] = self._left[:size]
        self._left = self._left[size:]
        return size


def from_pieces(next_piece: Callable[[], bytes]) -> "io.BufferedReader[Any]":
    return io.BufferedReader(_Pieces(next_piece), BUFFER_BYTES)


def as_utf8(file: "io.BufferedReader[Any]") -> "io.BufferedReader[Any]":
    """The stream as plain UTF-8, whether it is gzip, zstd, UTF-16 or UTF-32, or opens with a BOM."""
    start = file.peek(4)[:4]
    if start.startswith(b"\x1f\x8b"):
        file = from_pieces(partial(gzip.GzipFile(fileobj=file).read1, BUFFER_BYTES))
    elif start == b"\x28\xb5\x2f\xfd" or start[1:] == b"\x2a\x4d\x18":  # a frame, or a skippable one
        file = from_pieces(partial(next, filter(None, _zstd_pieces(file)), b""))
    encoding = json.detect_encoding(file.peek(4)[:4])
    if encoding == "utf-8":
        return file
    texts = codecs.iterdecode(iter(partial(file.read1, BUFFER_BYTES), b""), encoding, errors="replace")
    return from_pieces(lambda: next(texts, "").encode())


def _zstd_pieces(file: IO[bytes]) -> Iterator[bytes]:
    """Unlike the library's own reader, this tells a cut archive from a whole one."""
    frame = None
    for data in iter(partial(file.read, ZSTD_STEP_BYTES), b""):
        while data:
            frame = frame or zstandard.ZstdDecompressor().decompressobj()
            yield frame.decompress(data)
            data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame:
        raise EOFError("the archive ends too soon")


def values_in(data: bytes) -> tuple[list[Any], str]:
    """The slow path: the JSON values that can be saved from some bytes, and what stopped the rest.

    It reads glued values, invalid UTF-8 and the lone surrogates that agents leave when they cut a string.
    """
    text = data.decode(errors="replace")
    values: list[Any] = []
    position = 0
    escaped_surrogates = "\\ud" in text or "\\uD" in text
    try:
        while (position := _after_space(text, position)) < len(text):
            if len(values) == MAX_GLUED_RECORDS:
                return values, f"over the limit of {MAX_GLUED_RECORDS:,} records in one line"
            value, position = _LENIENT_JSON.raw_decode(text, position)
            values.append(_without_surrogates(value) if escaped_surrogates else value)
    except RecursionError:
        return values, "nested too deeply"
    except json.JSONDecodeError as error:
        return values + _glued_record(text, position, error.pos), f"not JSON, or cut short ({error.msg})"
    except ValueError:
        return values, "holds a number of thousands of digits"
    return values, ""


def _glued_record(text: str, start: int, fault: int) -> list[Any]:
    """The whole record that follows a cut one when a writer died in mid-line. It opens near the fault."""
    position = fault + 16  # the cut may be in a number, an escape or a word such as `true`
    for _ in range(MAX_SALVAGE_TRIES):
        if (position := text.rfind('{"', start + 1, position)) < 0:
            break
        with suppress(ValueError, RecursionError):
            value, end = _LENIENT_JSON.raw_decode(text, position)
            if _after_space(text, end) == len(text):
                return [_without_surrogates(value)]
    return []


def _after_space(text: str, position: int) -> int:
    found = _NOT_SPACE.search(text, position)
    return found.start() if found else len(text)


def _without_surrogates(value: Any) -> Any:
    return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def _converted(value: Any, shape: type[T]) -> T:
    """Writers in other languages give 1.0 or "1" for 1, and null for a field that they have no value for."""
    return msgspec.convert(_without_nulls(value), shape, strict=False)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return value


class Log:
    """An open log, which a format's reader takes as lines or as one document."""

    def __init__(
        self, file: IO[bytes], problems: Problems, *, path: str, folder: str, session: str, saved: float
    ) -> None:
        self.path = path
        self.folder = folder
        """The working directory, if it is recorded outside the log."""
        self.session = session
        """The session's id, if it is recorded outside the log."""
        self.saved = saved
        """When the log was saved, in seconds since 1970, or 0."""
        self.unknown_messages = 0
        """How many records of an unknown type look like messages: a sign that the format has changed."""
        self._file = file
        self._problems = problems
        self._line = 0
        self._bad_lines = 0

    def records(self, shape: type[T], types: Collection[str]) -> Iterator[T]:
        """Each line as a `shape`. A line that does not fit is a problem only if its `type` is in `types`."""
        decode = msgspec.json.Decoder(shape).decode
        for line in self._lines():
            try:
                record = decode(line)
            except (ValueError, RecursionError):
                if not line.isspace():
                    yield from self._salvage(line, shape, types)
            else:
                if getattr(record, "type", "") not in types and _ROLE.search(line, 0, 1000):
                    self.unknown_messages += 1
                yield record

    def documents(self) -> list[Any]:
        """The whole log as JSON values: one, or several if it was stored in chunks."""
        data = self._file.read(MAX_DOCUMENT_BYTES + 1)
        if len(data) > MAX_DOCUMENT_BYTES:
            raise UnreadableLog("log too large", f"over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB")
        try:
            return [msgspec.json.decode(data)]
        except (ValueError, RecursionError):
            values, fault = values_in(data)
        if fault:
            raise UnreadableLog("broken log", fault)
        return values

    def convert(self, value: object, shape: type[T]) -> T | None:
        """The value as a `shape`, or else a counted problem."""
        try:
            return _converted(value, shape)
        except (msgspec.ValidationError, RecursionError) as error:
            self.skip("wrongly typed record", str(error))
            return None

    def skip(self, reason: str, explanation: str) -> None:
        self._problems.add(reason, f":{self._line}: {explanation}" if self._line else f": {explanation}")
        self._bad_lines += 1
        if self._bad_lines > MAX_BAD_LINES:
            raise UnreadableLog("broken log", f"over {MAX_BAD_LINES:,} bad records")

    def _lines(self) -> Iterator[bytes]:
        total = 0
        within_long_line = False
        try:
            for line in iter(partial(self._file.readline, MAX_LINE_BYTES), b""):
                size = len(line)
                total += size
                if total > MAX_LOG_BYTES or self._line >= MAX_LINES:
                    limit = f"{MAX_LOG_BYTES >> 20} MiB or {MAX_LINES:,} lines"
                    raise UnreadableLog("log too large", f"over the limit of {limit}")
                if within_long_line:
                    within_long_line = not line.endswith(b"\n")
                    continue
                self._line += 1
                if size < MAX_LINE_BYTES or line.endswith(b"\n"):
                    yield line
                else:
                    within_long_line = True
                    self.skip("line too long", f"over the limit of {MAX_LINE_BYTES >> 20} MiB")
        except DAMAGE as error:
            self.skip("damaged archive", f"the rest cannot be unpacked ({error})")

    def _salvage(self, line: bytes, shape: type[T], types: Collection[str]) -> Iterator[T]:
        values, fault = values_in(line)
        if fault or not all(isinstance(value, dict) for value in values):
            self.skip("broken line", fault or "not a JSON object")
        for value in values:
            if not isinstance(value, dict):
                continue
            try:
                yield _converted(value, shape)
            except (msgspec.ValidationError, RecursionError) as error:
                kind = value.get("type")
                if not fault and (not isinstance(kind, str) or kind in types):
                    self.skip("wrongly typed record", str(error))
