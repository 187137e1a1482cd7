"""Lecter's data types: a request, the packet that answers it, and what a trace records in between."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple, Protocol

from msgspec import UNSET, Meta, Struct, UnsetType

from genome.files.encodings import Encoding
from genome.files.encodings import split_lines as split_lines

Count = Annotated[int, Meta(ge=0)]
Line = Annotated[int, Meta(ge=1)]
Score = Annotated[float, Meta(ge=0, le=1)]
Stage = Literal["description", "body"]
StepName = Literal["discover", "observe", "judge", "shortlist", "read", "filter", "pack"]
Mode = Literal["judged", "ranked", "opened"]
"""Who chooses what is cited: a judge, discovery's own scores, or the caller."""


class Request(Struct, frozen=True, kw_only=True):
    """What the caller asks for: a search, by any of `question`, `paths` and `grep`, or else to `open` references."""

    question: str = ""
    paths: tuple[str, ...] = ()
    grep: str = ""
    context: int = 0
    """How many lines to cite before and after each match."""
    count: bool = False
    """Whether to count each file's matches instead of listing them."""
    open: tuple[str, ...] = ()
    max_bytes: int | None = None
    """None leaves the size to the settings and the kind of request."""

    @property
    def words(self) -> str:
        """All of its text."""
        return " ".join(filter(None, (self.question, self.grep, *self.paths, *self.open)))


class Reference(Struct, frozen=True, kw_only=True):
    """Whole lines of one file in one snapshot."""

    snapshot: str
    """A commit's id, or `live` for the files on disk."""
    path: str
    sha256: str
    """Of the whole file."""
    start_byte: Count
    end_byte: Count
    """Exclusive."""
    start_line: Line
    end_line: Line
    """Inclusive."""


class Candidate(Struct, frozen=True, kw_only=True):
    """Source that may answer the question. Its number is its place in discovery's order."""

    reference: Reference
    symbol: str
    doc_lines: tuple[Line, Line] | None = None
    """The first and last line of a long docstring, which a packet may leave out."""
    prior: Score = 0.0
    """Discovery's own score."""
    encoding: Encoding = "utf-8"
    """Of its file."""
    is_cell: bool = False
    """It is a part of a notebook's JSON."""
    comes_last: bool = False
    """It is in a test or a document that the request did not ask for, and is cited after the source."""


class Observation(Struct, frozen=True, kw_only=True):
    """Exactly what a judge is shown of one candidate. Secrets in the text are masked."""

    stage: Stage
    path: str
    symbol: str
    text: str
    prior: Score
    """Discovery's own score, which a judge is free to ignore."""


class Judgment(Struct, frozen=True, kw_only=True):
    """A judge's answer about one observation."""

    keep: bool
    score: Score
    """From 0 to 1. It orders candidates. A packet whose best body scores under 0.5 is weak."""


class TraceStep(Struct, frozen=True, kw_only=True):
    """One step of the operation, and its result."""

    name: StepName
    candidates: tuple[Count, ...]
    """Those that came out of the step, in order."""
    digests: tuple[str, ...] = ()
    judge: str = ""


class Judge(Protocol):
    """Scores what it is shown. It never writes a path, a command or a citation."""

    @property
    def name(self) -> str: ...

    def judge(self, question: str, observations: Sequence[Observation]) -> Sequence[Judgment]:
        """One judgment for each observation, in order. Called for descriptions, and then for bodies.

        Raise `agent_hooks.judge.JudgeError` to hand the question to the local judge.
        """
        ...


class Budgets(Struct, frozen=True, kw_only=True):
    candidates: Line
    shortlist: Line
    max_bytes: Line
    """The most source to cite."""
    best: Count = 0
    """With no judge, this many candidates are packed first, in order."""
    text_bytes: Count = 0
    """With no judge, the most that the citations may take with their line numbers and headings."""
    min_value: Score = 0.0
    """With no judge, any other candidate is packed only if its prior over the square root of its size reaches this."""
    max_files: Count = 0
    """With no judge, the most files to cite. 0 means any number."""
    index_bytes: Count = 0
    """The size of the index of further references."""


class Reading(Struct, frozen=True, kw_only=True):
    """The exact bytes of a candidate, as text that JSON can hold."""

    candidate: Count
    text: str
    encoding: Encoding


class Citation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One unbroken run of source. `text.encode(encoding)` equals the file's `start_byte:end_byte`."""

    path: str
    symbol: str
    start_line: Line
    end_line: Line
    start_byte: Count
    end_byte: Count
    sha256: str
    """Of the whole file."""
    text: str
    encoding: Encoding
    """The file's, or else `latin-1`, which stands for any bytes."""
    cell_source: str | None = None
    """In a notebook, the source that `text` holds as JSON."""
    readable: str | None = None
    """If `text` had to be given as `latin-1`, the same in the file's encoding, with U+FFFD for invalid bytes."""

    @property
    def source(self) -> str:
        """What to show a reader."""
        return self.cell_source if self.cell_source is not None else self.readable or self.text


class MaskedText(Struct, frozen=True, kw_only=True):
    """What is shown in place of the text of a citation that holds a secret. It has the same number of lines."""

    path: str
    start_byte: Count
    text: str


class Omission(Struct, frozen=True, kw_only=True):
    """Lines that the packet had no room for."""

    path: str
    symbol: str
    start_line: Line
    end_line: Line
    what: Literal["body", "docstring"]


class Suggestion(Struct, frozen=True, kw_only=True):
    """Source that is not cited, and that the caller may open next."""

    path: str
    symbol: str
    start_line: Line
    end_line: Line
    reference: str
    """What to give to `open`. It starts with the path and a colon, and still holds after an edit."""
    link: str = ""
    """Such as `caller of Flask.wsgi_app`, if its name or a citation's appears in the other."""


class Match(Struct, frozen=True, kw_only=True):
    """A line that the pattern matches."""

    path: str
    line: Line
    symbol: str
    """What the line defines, or else the function, class or section that it is in. It may be empty."""
    text: str
    """Without its indentation, with secrets masked, and cut around the match if it is long."""
    is_definition: bool
    """The match is in the name that the line defines."""


class FileCount(Struct, frozen=True, kw_only=True):
    path: str
    count: Count


class NotSearched(Struct, frozen=True, kw_only=True):
    """A file that is left out of searches, and that may bear on the request."""

    path: str
    reason: str


class Note(NamedTuple):
    """Something that limited an answer. Its kind says how to word it for each reader."""

    text: str
    kind: Literal["plain", "no model", "unfinished index"] = "plain"

    def for_user(self) -> str:
        is_unfinished = self.kind == "unfinished index"
        return f"{self.text} `agent-hooks ask --wait` finishes the index." if is_unfinished else self.text

    def for_model(self) -> str:
        """Names no command: a model would run it, and a download or a long wait is for the user to choose."""
        is_lexical = self.kind == "no model"
        return "The search is lexical: use the words that the code would." if is_lexical else self.text


class Packet(Struct, frozen=True, kw_only=True):
    """The answer to a question: original source, and no generated prose."""

    question: str
    judge: str
    """The one that judged the bodies, or `local` if discovery's own scores decided."""
    weak: bool
    """Nothing in it looked much like an answer."""
    citations: tuple[Citation, ...]
    left_out: tuple[Omission, ...]
    search: str = ""
    """How candidates were scored: `embeddings` or `lexical`."""
    notes: tuple[str, ...] = ()
    """Anything that made this answer less than it could be, such as a missing model or a failed judge."""
    more: tuple[Suggestion, ...] = ()
    """The index of further references, in the order of the text."""
    not_searched: tuple[NotSearched, ...] = ()
    missing_words: tuple[str, ...] = ()
    """Words of the question that no searched file holds."""
    matches: tuple[Match, ...] = ()
    """The matching lines that there was room for, by file, with definitions first."""
    match_count: Count = 0
    """All the matching lines, listed or not."""
    unlisted: tuple[FileCount, ...] = ()
    """How many of each file's matching lines are not in `matches`."""
    masked: tuple[MaskedText, ...] | UnsetType = UNSET
    """Unset, and left out of JSON, if no citation holds a secret."""


def decode_exactly(data: bytes, encoding: Encoding = "utf-8") -> tuple[str, Encoding]:
    """Bytes as text that encodes back to them."""
    with suppress(UnicodeError):
        if (text := data.decode(encoding)).encode(encoding) == data:
            return text, encoding
    return data.decode("latin-1"), "latin-1"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(observation: Observation) -> str:
    """A hash of what a judge was shown. The prior is no part of it, as that depends on how much was embedded."""
    fields = (observation.stage, observation.path, observation.symbol, observation.text)
    return sha256("\0".join(fields).encode(errors="surrogatepass"))
