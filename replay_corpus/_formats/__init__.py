"""The log formats, one a file, told apart by their content."""

from collections.abc import Callable
from typing import IO, Any

from replay_corpus._formats import claude_code, codex, gemini_cli, neutral, opencode, pi
from replay_corpus._formats.transcript import Transcript
from replay_corpus._problems import UnreadableLog
from replay_corpus._stream import MAX_LINE_BYTES, Log, values_in

Reader = Callable[[Log], list[Transcript]]

UNKNOWN = "unknown format"
KNOWN = "Claude Code, Codex, pi, opencode, Gemini CLI and agent-hooks' neutral JSONL"
DETECTION_LINES = 500
DOCUMENT_START_BYTES = 1 << 16

_LINE_FORMATS: list[tuple[Callable[[dict[str, Any]], bool], Reader]] = [
    (neutral.recognizes, neutral.read),
    (codex.recognizes, codex.read),
    (claude_code.recognizes, claude_code.read),
    (pi.recognizes, pi.read),
    (gemini_cli.recognizes, gemini_cli.read),
]


def detect(file: IO[bytes]) -> Reader:
    """The reader for a log, from its first lines."""
    budget = MAX_LINE_BYTES
    start = b""
    for _ in range(DETECTION_LINES):
        line = file.readline(budget)
        budget -= len(line)
        # In a document that is spread over lines, an indented one is no record.
        if b"{" in line and not (start.lstrip().startswith(b"{") and line[:1].isspace()):
            for value in values_in(line)[0]:
                for recognizes, reader in _LINE_FORMATS:
                    if isinstance(value, dict) and recognizes(value):
                        return reader
        start += line[: DOCUMENT_START_BYTES - len(start)]
    if opencode.opens_export(start):
        return opencode.read_export
    if gemini_cli.opens_document(start):
        return gemini_cli.read_document
    if not budget:
        raise UnreadableLog("log too large", f"no record in its first {MAX_LINE_BYTES >> 20} MiB, the limit")
    if not start.strip():
        raise UnreadableLog("empty log", "empty")
    raise UnreadableLog(UNKNOWN, f"not in a known format ({KNOWN})")
