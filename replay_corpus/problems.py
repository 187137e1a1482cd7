"""What could not be read, and why."""

from msgspec import Struct

MAX_NOTES = 50
MAX_NOTE_CHARS = 400
UNKNOWN_FORMAT = "unknown format"
UPGRADE = "A newer agent-hooks may read it"


class CorpusError(Exception):
    """The logs that were named, or the repository, cannot be read. The message is one line."""


class UnreadableLog(Exception):
    """One log is skipped whole. The arguments are a short reason to count and its explanation."""


class Problems(Struct):
    """A count of everything skipped, and an explanation of the first few."""

    skipped: dict[str, int] = {}
    notes: list[str] = []

    def add(self, reason: str, note: str = "", count: int = 1) -> None:
        if count:
            self.skipped[reason] = self.skipped.get(reason, 0) + count
        if note and len(self.notes) < MAX_NOTES:
            self.notes.append(" ".join(note.splitlines())[:MAX_NOTE_CHARS])

    def merge(self, other: "Problems", log: str = "") -> None:
        """Take over another's problems, with the log's name before each note."""
        for reason, count in other.skipped.items():
            self.add(reason, count=count)
        self.notes += [log + note for note in other.notes[: MAX_NOTES - len(self.notes)]]
