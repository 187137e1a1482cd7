"""The trace's JSON. docs/trace.md is its specification, and `evidence/trace.schema.json` its schema."""

import json
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from agent_hooks import InputError
from agent_hooks.base.files import read_text, write_atomic
from agent_hooks.base.formats import parse_versioned
from evidence.values import (
    Budgets,
    Candidate,
    Judgment,
    Mode,
    Observation,
    Packet,
    Reading,
    Suggestion,
    TraceStep,
)

FORMAT: Literal[3] = 3
MAX_TRACE_BYTES = 100_000_000
_FORMAT_1_PACKET = ("question", "judge", "weak", "citations", "left_out", "search", "notes")
_OLD_PACKET_FIELDS = {1: _FORMAT_1_PACKET, 2: (*_FORMAT_1_PACKET, "more", "not_searched", "missing_words")}


class Trace(Struct, frozen=True, kw_only=True):
    """Everything that went into one packet. The defaults are what format 1 implies."""

    format: Literal[1, 2, 3]
    question: str
    root: str
    """The folder that paths start from."""
    folder: str
    """The part of it that was searched, or ""."""
    paths: tuple[str, ...] = ()
    grep: str = ""
    context: int = 0
    count: bool = False
    open: tuple[str, ...] = ()
    mode: Mode = "judged"
    confidence: float = 1.0
    """Discovery's estimate that its candidates hold an answer."""
    budgets: Budgets
    candidates: tuple[Candidate, ...]
    observations: tuple[Observation, ...]
    """Each candidate's description, and then each shortlisted body."""
    judgments: tuple[Judgment, ...]
    """One for each observation."""
    readings: tuple[Reading, ...]
    suggestions: tuple[Suggestion, ...] = ()
    """What the index was chosen from, best first."""
    steps: tuple[TraceStep, ...]
    packet: Packet


def as_json(value: object) -> str:
    """ASCII, since a file name's undecodable bytes can be written in no other way."""
    return json.dumps(msgspec.to_builtins(value), indent=1)


def packet_json(packet: Packet, version: int = FORMAT) -> str:
    """A packet as the release that wrote this format of trace printed it."""
    fields = msgspec.to_builtins(packet)
    return as_json({name: fields[name] for name in _OLD_PACKET_FIELDS.get(version, fields)})


def write_trace(path: Path, trace: Trace) -> None:
    write_atomic(path, f"{as_json(trace)}\n".encode())


def read_trace(path: Path) -> Trace:
    try:
        document = parse_versioned(read_text(path, limit=MAX_TRACE_BYTES), path, FORMAT)
        trace = msgspec.convert(document, Trace)
        _check(trace)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not a trace: {error}") from None
    return trace


def _check(trace: Trace) -> None:
    """What the schema cannot say."""
    if len(trace.judgments) != len(trace.observations):
        raise ValueError(
            f"it has {len(trace.judgments)} judgments for {len(trace.observations)} observations"
        )
    numbers = [n for step in trace.steps for n in step.candidates] + [r.candidate for r in trace.readings]
    if max(numbers, default=-1) >= len(trace.candidates):
        raise ValueError(f"it has no candidate {max(numbers)}")
    for reading in trace.readings:
        reading.text.encode(reading.encoding)
    for citation in trace.packet.citations:
        citation.text.encode(citation.encoding)
