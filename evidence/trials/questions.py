"""The trial on labelled questions: is the packet complete, and if not, which stage lost what?"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import structs

from agent_hooks import InputError
from agent_hooks.plugin import Case, Runtime, Skip
from evidence.answer.packing import pack
from evidence.discovery import Findings
from evidence.judges.choosing import chosen_judge
from evidence.lecter import Lecter, text_for_model
from evidence.loading import NO_TIME_LIMITS
from evidence.trace.format import Trace
from evidence.trials.baseline import bm25_lines
from evidence.trials.labelled import Question, RequiredLines, Span, belonging, read_questions
from evidence.trials.variants import PriorJudge, Varied
from evidence.values import Budgets, Citation, Judge, Request

UNANSWERABLE = "the source cannot answer it"
LOSSES = {
    "discover": "never discovered",
    "shortlist": "ranked below the shortlist",
    "filter": "rejected after reading",
    "pack": "cut in packing",
}
"""By the first step that an item did not come out of."""


def score_questions(file: Path, runtime: Runtime) -> Iterator[Case | Skip]:
    questions = read_questions(file)
    judge = chosen_judge(runtime)
    # The file itself is left out, since it would match every question.
    lecter = Lecter(runtime, NO_TIME_LIMITS, without=file.resolve(), for_model=True)
    here = belonging(questions, lecter.snapshot)
    if not here:
        path = next(item.path for question in questions for item in question.required)
        where = runtime.repo.root / runtime.repo.folder
        raise InputError(
            f"no question in {file} is about {where}, which has no {path}: name the package with --repo"
        )
    yield Skip("questions about files that are not here", len(questions) - len(here))
    for question in here:
        yield _score(lecter, judge, question)


def _score(lecter: Lecter, judge: Judge | None, question: Question) -> Case | Skip:
    files = dict(lecter.snapshot.read({item.path for item in question.required}))
    items = [RequiredLines(item, files.get(item.path, b"")) for item in question.required]
    if not all(item.lines for item in items):
        return Skip("questions whose required lines are not in their files")
    request = Request(question=question.question)
    findings = lecter.discover(request)
    budgets = lecter.budgets(request, findings)
    two_stages = Varied(judge or PriorJudge(), ("description", "body"))
    judged = lecter.answer(request, findings, two_stages, budgets)
    if judged.mode != "judged":
        return Skip("questions on which the judge failed")
    trace = judged if judge else lecter.answer(request, findings, None, budgets)
    packet = trace.packet
    facts: dict[str, Any] = {
        "weak": packet.weak,
        "items": len(items),
        "text": len(text_for_model(packet).encode()),
    }
    if items:
        variants = dict(_variants(lecter, judge or PriorJudge(), request, findings, budgets, items))
        facts |= {
            "named": _covered(items, [*packet.citations, *packet.more]) == len(items),
            "lost": [(item.name, loss) for item in items if (loss := _loss(trace, item))],
            "variants": variants | {"two stages": _result(items, judged.packet.citations, two_stages)},
            "curve": [_covered(items, citations) for citations in _by_shortlist_size(judged)],
        }
    settings = lecter.settings
    baseline = bm25_lines(
        lecter.discovery.corpus, request.question, settings["candidates"], settings["max_bytes"]
    )
    return Case(
        label=str(question.id),
        baseline=0 < len(items) == _covered(items, baseline),
        hook=0 < len(items) == _covered(items, packet.citations),
        prompt=question.question,
        apart="" if items else UNANSWERABLE,
        facts=facts,
    )


def _variants(
    lecter: Lecter,
    judge: Judge,
    request: Request,
    findings: Findings,
    budgets: Budgets,
    items: Sequence[RequiredLines],
) -> Iterator[tuple[str, dict[str, int]]]:
    nothing_shown = Varied(judge, ())
    lexical = bm25_lines(lecter.discovery.corpus, request.question, budgets.shortlist, budgets.max_bytes)
    yield f"lexical {budgets.shortlist}", _result(items, lexical, nothing_shown)
    yield (
        "no judge",
        _result(items, lecter.answer(request, findings, None, budgets).packet.citations, nothing_shown),
    )
    for name, varied, shortlist in (
        ("descriptions only", Varied(judge, ("description",)), budgets.shortlist),
        (
            "labels without scores",
            Varied(judge, ("description", "body"), labels_only=True),
            budgets.shortlist,
        ),
        (f"bodies of all {budgets.candidates}", Varied(judge, ("body",)), budgets.candidates),
    ):
        trace = lecter.answer(request, findings, varied, structs.replace(budgets, shortlist=shortlist))
        yield name, _result(items, trace.packet.citations, varied)


def _by_shortlist_size(trace: Trace) -> Iterator[Sequence[Citation]]:
    """The packet for each smaller shortlist. The judgments are the trace's, so no size costs another call."""
    out = {step.name: step.candidates for step in trace.steps}
    bodies = {reading.candidate: reading.text.encode(reading.encoding) for reading in trace.readings}
    for size in range(1, trace.budgets.shortlist + 1):
        kept = [n for n in out["filter"] if n in out["shortlist"][:size]]
        yield pack(kept, trace.candidates, bodies, trace.budgets.max_bytes).citations


def _loss(trace: Trace, item: RequiredLines) -> str:
    if item.is_covered(trace.packet.citations):
        return ""
    for step in trace.steps:
        if step.name in LOSSES and not item.is_covered(
            trace.candidates[n].reference for n in step.candidates
        ):
            return LOSSES[step.name]
    return LOSSES["pack"]


def _result(items: Sequence[RequiredLines], citations: Sequence[Span], varied: Varied) -> dict[str, int]:
    return {"covered": _covered(items, citations), **varied.shown}


def _covered(items: Sequence[RequiredLines], citations: Sequence[Span]) -> int:
    return sum(item.is_covered(citations) for item in items)
