"""Lecter's values. References, observations, judgments and steps are kept apart, and each has one owner."""

import hashlib
import io
from collections.abc import Sequence
from typing import Annotated, Literal, Protocol

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0)]
Line = Annotated[int, Meta(ge=1)]
Score = Annotated[float, Meta(ge=0, le=1)]
Stage = Literal["description", "body"]
Encoding = Literal["utf-8", "latin-1"]
StepName = Literal["discover", "observe", "judge", "shortlist", "read", "filter", "pack"]


class Reference(Struct, frozen=True, kw_only=True):
    """Whole lines of one file in one snapshot. Storage owns references."""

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


class Step(Struct, frozen=True, kw_only=True):
    """What the interpreter did."""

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


class Reading(Struct, frozen=True, kw_only=True):
    """The exact bytes of a candidate, as text that JSON can hold."""

    candidate: Count
    text: str
    encoding: Encoding


class Citation(Struct, frozen=True, kw_only=True):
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
    """`latin-1` stands for any bytes that are not UTF-8."""


class Omission(Struct, frozen=True, kw_only=True):
    """Lines that the judge kept and the packet had no room for."""

    path: str
    symbol: str
    start_line: Line
    end_line: Line
    what: Literal["body", "docstring"]


class Packet(Struct, frozen=True, kw_only=True):
    """The answer to a question: original source, and no generated prose."""

    question: str
    judge: str
    """The one that judged the bodies."""
    weak: bool
    """Nothing in it looked much like an answer."""
    citations: tuple[Citation, ...]
    left_out: tuple[Omission, ...]
    search: str = ""
    """How candidates were scored: `embeddings` or `lexical`."""
    notes: tuple[str, ...] = ()
    """Anything that made this answer less than it could be, such as a missing model or a failed judge."""


def spell(data: bytes) -> tuple[str, Encoding]:
    """Bytes as text that encodes back to them."""
    try:
        return data.decode(), "utf-8"
    except UnicodeDecodeError:
        return data.decode("latin-1"), "latin-1"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(observation: Observation) -> str:
    """Names what was shown. The prior is no part of it, as that depends on how much was embedded."""
    fields = (observation.stage, observation.path, observation.symbol, observation.text)
    return sha256("\0".join(fields).encode(errors="surrogatepass"))


def split_lines(data: bytes) -> list[bytes]:
    """Lines as git counts them, each with its ending: only a line feed ends one."""
    return io.BytesIO(data).readlines()
