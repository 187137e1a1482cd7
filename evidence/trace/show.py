"""What `trace show` prints."""

from collections.abc import Iterator

from agent_hooks.base.terminal import one_line
from evidence.trace.format import Trace
from evidence.values import Candidate, Judgment

_NEAR_MISSES = 3
_FATES = {
    "pack": "packed",
    "filter": "cut in packing",
    "shortlist": "rejected after reading",
    "discover": "below the shortlist",
}
"""By the last step that a candidate came out of."""


def tell(trace: Trace) -> Iterator[str]:
    """What each step did, and then what became of each candidate that came close."""
    steps = {step.name: step for step in trace.steps}
    count = {name: len(step.candidates) for name, step in steps.items()}
    packet = trace.packet
    shown = {
        stage: sum(
            len(each.text.encode(errors="replace")) for each in trace.observations if each.stage == stage
        )
        for stage in ("description", "body")
    }
    read = sum(len(each.text.encode(each.encoding)) for each in trace.readings)
    cited = sum(each.end_byte - each.start_byte for each in packet.citations)
    done = {
        "discover": f"candidates (search: {packet.search})",
        "observe": f"descriptions, {shown['description']:,} bytes",
        "judge": "kept, on their descriptions",
        "shortlist": "with the best scores, kept or not",
        "read": f"bodies, {read:,} bytes",
        "filter": f"kept, on {shown['body']:,} bytes of their bodies",
        "pack": f"in {len(packet.citations)} citations, {cited:,} of {trace.budgets.max_bytes:,} bytes",
    }
    asked = {
        "Question": trace.question,
        "Paths": ", ".join(trace.paths),
        "Grep": trace.grep,
        "Open": ", ".join(trace.open),
    }
    yield from (f"{label:<10}{one_line(text, 500)}" for label, text in asked.items() if text)
    snapshots = {each.reference.snapshot for each in trace.candidates}
    yield f"Source    {one_line(trace.root)} ({one_line(', '.join(sorted(snapshots))) or 'nothing found'})"
    yield ""
    for number, step in enumerate(trace.steps, 1):
        by = f" (judge: {one_line(step.judge)})" if step.judge else ""
        yield f"{number}. {step.name:<10}{count[step.name]:>4} {one_line(done[step.name])}{by}"
    yield ""
    yield from _judged_fates(trace) if trace.mode == "judged" else _fates(trace)
    if packet.weak:
        yield "The evidence is weak."
    yield from map(one_line, packet.notes)


def _fates(trace: Trace) -> Iterator[str]:
    packed = {n for step in trace.steps if step.name == "pack" for n in step.candidates}
    listed = {(each.path, each.start_line) for each in trace.packet.more}
    fates = {
        n: "packed" if n in packed else "in the index"
        for n, each in enumerate(trace.candidates)
        if n in packed or (each.reference.path, each.reference.start_line) in listed
    }
    if fates:
        yield f"{'#':>4}  {'score':<7} {'fate':<14} source"
    for n, fate in fates.items():
        yield f"{n:>4}  {trace.candidates[n].prior:<7.3f} {fate:<14} {_where(trace.candidates[n])}"
    if others := len(trace.candidates) - len(fates):
        yield f"      and {others} more that there was no room for"


def _judged_fates(trace: Trace) -> Iterator[str]:
    out = {step.name: step.candidates for step in trace.steps}
    shortlist = out.get("shortlist", ())
    first = dict(enumerate(trace.judgments[: len(trace.candidates)]))
    second = dict(zip(shortlist, trace.judgments[len(trace.candidates) :], strict=False))
    below = sorted(first.keys() - set(shortlist), key=lambda n: (-first[n].score, n))
    if first:
        yield f"{'#':>4}  {'description':<12} {'body':<12} {'fate':<24} source"
    for n in dict.fromkeys([*out.get("filter", ()), *shortlist, *below[:_NEAR_MISSES]]):
        where = _where(trace.candidates[n])
        yield f"{n:>4}  {_label(first.get(n)):<12} {_label(second.get(n)):<12} {_fate(trace, n):<24} {where}"
    if len(below) > _NEAR_MISSES:
        yield f"      and {len(below) - _NEAR_MISSES} more below the shortlist"


def _where(candidate: Candidate) -> str:
    reference = candidate.reference
    return one_line(f"{reference.path}:{reference.start_line}-{reference.end_line} {candidate.symbol}")


def _fate(trace: Trace, number: int) -> str:
    passed = {step.name for step in trace.steps if number in step.candidates}
    return next((fate for name, fate in _FATES.items() if name in passed), "")


def _label(judgment: Judgment | None) -> str:
    return f"{'keep' if judgment.keep else 'drop'} {judgment.score:.3f}" if judgment else ""
