"""opencode 1 and 2: sessions of messages, in its SQLite database or in an export."""

import re
from pathlib import Path

from replay_corpus.formats.format import Database, Format, Origin, first_text, place
from replay_corpus.formats.opencode import database, messages
from replay_corpus.formats.transcript import Transcript
from replay_corpus.stream import Log

_EXPORT = re.compile(rb'\s*\{(?:\s*"info"\s*:\s*\{.*"(?:ses_|directory"|messages")|.*"sessionID"\s*:)', re.S)


def _read_export(log: Log) -> list[Transcript]:
    """An export is one session, even if it was a subagent's: someone chose to export it."""
    return [messages.read(log, log.documents())]


def _places(checkouts: list[Path]) -> list[Path]:
    folder = place("XDG_DATA_HOME", Path.home() / ".local/share") / "opencode"
    return sorted({*folder.glob("opencode*.db"), folder / place("OPENCODE_DB", Path("opencode.db"))})


FORMAT = Format(
    "opencode",
    "opencode",
    _read_export,
    opens_document=lambda start: _EXPORT.match(start) is not None,
    database=Database(database.list_sessions, database.read_session),
    places=_places,
    origin=lambda start: Origin(first_text(start, "directory"), first_text(start, "projectID")),
)
