"""How large an answer may be. Every byte is paid for on each later model call, so a narrow request gets few."""

from collections.abc import Mapping
from typing import Any

from msgspec import structs

from evidence.answer.matches import ListSize
from evidence.discovery import Findings
from evidence.index.terms import is_question
from evidence.lookup.focus import Focus
from evidence.values import Budgets, Request

MAX_OPENED = 200
TEXT_BYTES = 11_600
"""The citations with their headings and line numbers. It grows with a `max_bytes` above the default."""
_DEFAULT_MAX_BYTES = 12_000
INDEX_BYTES, _SHORT_INDEX_BYTES = 1500, 700
_OFF_TOPIC_BYTES = 2000
# Chosen on the tuning questions of benchmarks/evidence_questions.py.
_BEST = 3
_MIN_VALUE = 0.0002
_BEST_FOR_TASK = 8
"""A task needs the functions to edit, whatever their size, and the files that recent work moved up."""
_MAX_FILES = 8
# Chosen by the steps and costs of the tuning repositories in benchmarks/evidence_sessions.py.
_GREP_DIVISOR = 2
_MIN_GREP_VALUE, _MIN_GREP_VALUE_WITH_CONTEXT = 0.0013, 0.003
"""With a pattern, a body is cited if its share of all the scores, over the square root of its size, reaches this."""
_WHOLE_LIST_CHARS, _CUT_LIST_CHARS = 4000, 1200
"""A list that is cut short sends the agent to search again, so a complete one may be longer."""
_WIDENED_LIST_CHARS = 800
_NO_MATCH_INDEX_BYTES = 300
_ENTRY_BYTES = 60
"""The most that an entry of the index takes besides its path and its name."""


def source_bytes(settings: Mapping[str, Any], request: Request) -> int:
    """The most source to cite: the request's own limit, or else the setting, of which a pattern gets half."""
    usual: int = settings["max_bytes"]
    return request.max_bytes or (max(1, usual // _GREP_DIVISOR) if request.grep else usual)


def list_size(request: Request, focus: Focus) -> ListSize:
    """A `max_bytes` can raise the size of the list of matches, and never lowers it."""
    if request.count and not focus.is_widened:
        return ListSize(0, 0)
    usual = (_WIDENED_LIST_CHARS,) * 2 if focus.is_widened else (_WHOLE_LIST_CHARS, _CUT_LIST_CHARS)
    return ListSize(*(max(chars, request.max_bytes or 0) for chars in usual))


def best_count(request: Request, focus: Focus) -> int:
    """How many of a question's candidates are packed whatever their size."""
    return (_BEST if is_question(request.question) else _BEST_FOR_TASK) + len(focus.named_files)


def text_bytes(max_bytes: int) -> int:
    return TEXT_BYTES * max(max_bytes, _DEFAULT_MAX_BYTES) // _DEFAULT_MAX_BYTES


def search_budgets(
    settings: Mapping[str, Any], request: Request, findings: Findings, *, supplied: bool
) -> Budgets:
    """`supplied` says that the caller chose the candidates, and so wants as many of them as fit."""
    max_bytes, focus = source_bytes(settings, request), findings.focus
    scale = TEXT_BYTES / text_bytes(max_bytes)  # a caller who allows more bytes also wants less likely source
    promised = sum(len(each.path) + len(each.chunk.symbol) + _ENTRY_BYTES for each in findings.promised)
    usual = Budgets(
        candidates=settings["candidates"],
        shortlist=settings["shortlist"],
        max_bytes=max_bytes,
        best=best_count(request, focus),
        text_bytes=text_bytes(max_bytes),
        min_value=scale * _MIN_VALUE,
        max_files=round(_MAX_FILES / scale) + len(focus.named_files),
        index_bytes=max(INDEX_BYTES, promised),
    )
    short_index = max(_SHORT_INDEX_BYTES, promised)
    if supplied:
        return structs.replace(usual, best=usual.candidates, text_bytes=2 * usual.text_bytes, max_files=0)
    if request.grep:
        scores = sum(each.prior for each in findings.citable[: usual.candidates])
        least = _MIN_GREP_VALUE_WITH_CONTEXT if request.context else _MIN_GREP_VALUE
        # Only a question gets source when nothing matches, or when the caller asks for counts.
        is_found = bool(focus.matches.files or focus.definitions)
        is_wanted = bool(request.question.strip()) or (is_found and not request.count)
        return structs.replace(
            usual,
            best=findings.context or int(is_wanted and len(focus.definitions) == 1),
            min_value=min(1.0, scale * least * scores) if is_wanted else 1.0,
            max_files=0,
            index_bytes=max(_NO_MATCH_INDEX_BYTES, promised),
        )
    if findings.assessment.is_off_topic:
        return structs.replace(usual, text_bytes=_OFF_TOPIC_BYTES, index_bytes=short_index)
    if focus.definitions:
        return structs.replace(usual, best=len(focus.definitions), min_value=1.0, index_bytes=short_index)
    return usual


def open_budgets(settings: Mapping[str, Any], request: Request) -> Budgets:
    max_bytes = source_bytes(settings, request)
    return Budgets(candidates=MAX_OPENED, shortlist=MAX_OPENED, max_bytes=max_bytes, index_bytes=INDEX_BYTES)
