"""The log formats, told apart by their content. A new one is a file with a `FORMAT`, listed here."""

from typing import IO

from replay_corpus.formats import claude_code, codex, copilot, cursor, gemini_cli, neutral, opencode, pi
from replay_corpus.formats.format import Format, Reader
from replay_corpus.problems import UNKNOWN_FORMAT, UnreadableLog
from replay_corpus.stream import MAX_LINE_BYTES, values_in

FORMATS = (
    claude_code.FORMAT,
    codex.FORMAT,
    pi.FORMAT,
    opencode.FORMAT,
    gemini_cli.FORMAT,
    copilot.FORMAT,
    copilot.VS_CODE,
    cursor.FORMAT,
    neutral.FORMAT,
)
BY_HOST = {format.host: format for format in FORMATS}
KNOWN = f"{', '.join(format.title for format in FORMATS[:-1])} and {FORMATS[-1].title}"
DETECTION_LINES = 500
DOCUMENT_START_BYTES = 1 << 16


def detect(file: IO[bytes]) -> tuple[Format, Reader]:
    """A log's format and the reader for it, from its first lines."""
    budget = MAX_LINE_BYTES
    start = b""
    for _ in range(DETECTION_LINES):
        line = file.readline(budget)
        budget -= len(line)
        # In a document that is spread over lines, an indented one is no record.
        if b"{" in line and not (start.lstrip().startswith(b"{") and line[:1].isspace()):
            for value in values_in(line)[0]:
                for format in FORMATS:
                    if isinstance(value, dict) and format.recognizes(value):
                        return format, format.read
        start += line[: DOCUMENT_START_BYTES - len(start)]
    for format in FORMATS:
        if format.opens_document(start):
            return format, format.read_document or format.read
    if not budget:
        raise UnreadableLog("log too large", f"no record in its first {MAX_LINE_BYTES >> 20} MiB, the limit")
    if not start.strip():
        raise UnreadableLog("empty log", "the file is empty")
    raise UnreadableLog(UNKNOWN_FORMAT, f"not in a known format ({KNOWN})")
