"""How large an answer may be. Every byte is paid for on each later model call, so a narrow request gets few."""

from collections.abc import Mapping
from typing import Any

from msgspec import structs

from evidence.discovery import Findings
from evidence.index.terms import is_question
from evidence.values import Budgets, Request

MAX_OPENED = 200
TEXT_BYTES = 11_600
"""The citations with their headings and line numbers. It grows with a `max_bytes` above the default."""
_DEFAULT_MAX_BYTES = 12_000
INDEX_BYTES, _SHORT_INDEX_BYTES = 1500, 700
_OFF_TOPIC_BYTES = 2000
# Chosen on the tuning questions of benchmarks/evidence_questions.py.
_BEST = 3
_MIN_VALUE = 0.0001
_BEST_FOR_TASK = 8
"""A task needs the functions to edit, whatever their size, and the files that recent work moved up."""
# Chosen by the account of steps and cost in benchmarks/evidence_sessions.py.
_GREP_DIVISOR = 2
_MIN_SHARE = 0.01
"""With a pattern, the least part of all the candidates' scores for which a candidate is cited."""


def source_bytes(settings: Mapping[str, Any], request: Request) -> int:
    """The most source to cite: the request's own limit, or else the setting, of which a pattern gets half."""
    usual: int = settings["max_bytes"]
    return request.max_bytes or (max(1, usual // _GREP_DIVISOR) if request.grep else usual)


def search_budgets(
    settings: Mapping[str, Any], request: Request, findings: Findings, *, supplied: bool
) -> Budgets:
    """`supplied` says that the caller chose the candidates, and so wants as many of them as fit."""
    max_bytes = source_bytes(settings, request)
    text_bytes = TEXT_BYTES * max(max_bytes, _DEFAULT_MAX_BYTES) // _DEFAULT_MAX_BYTES
    scale = TEXT_BYTES / text_bytes  # a caller who allows more bytes also wants less likely source
    usual = Budgets(
        candidates=settings["candidates"],
        shortlist=settings["shortlist"],
        max_bytes=max_bytes,
        best=_BEST if is_question(request.question) else _BEST_FOR_TASK,
        text_bytes=text_bytes,
        min_value=scale * _MIN_VALUE,
        index_bytes=INDEX_BYTES,
    )
    definitions = findings.focus.definitions
    if supplied:
        return structs.replace(usual, best=usual.candidates, text_bytes=2 * text_bytes)
    if findings.assessment.is_off_topic:
        return structs.replace(usual, text_bytes=_OFF_TOPIC_BYTES, index_bytes=_SHORT_INDEX_BYTES)
    if request.grep:
        least = scale * _MIN_SHARE * sum(each.prior for each in findings.found[: usual.candidates])
        likely = max(_BEST, sum(each.prior >= least for each in findings.found))
        return structs.replace(usual, best=likely, min_value=1.0, index_bytes=_SHORT_INDEX_BYTES)
    if definitions:
        return structs.replace(usual, best=len(definitions), min_value=1.0, index_bytes=_SHORT_INDEX_BYTES)
    return usual


def open_budgets(settings: Mapping[str, Any], request: Request) -> Budgets:
    max_bytes = source_bytes(settings, request)
    return Budgets(candidates=MAX_OPENED, shortlist=MAX_OPENED, max_bytes=max_bytes, index_bytes=INDEX_BYTES)
