"""The tables of the trial on labelled questions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import mean

from agent_hooks.plugin import Case, Table, Tally
from evidence.trials.questions import LOSSES


def tables(tally: Tally) -> Iterator[Table]:
    if tally.cases:
        yield from _losses(tally.cases)
        yield _variants(tally.cases)
        yield _curve(tally.cases)
        yield _with_index(tally.cases)
    yield _weak(tally)


def _losses(cases: Sequence[Case]) -> Iterator[Table]:
    lost = [(case.label, name, stage) for case in cases for name, stage in case.facts["lost"]]
    counts = Counter(stage for _, _, stage in lost)
    yield Table(
        title="Required items, by the stage that lost them",
        columns=("stage", "items"),
        rows=[("covered", _items(cases) - len(lost)), *((stage, counts[stage]) for stage in LOSSES.values())],
    )
    if lost:
        yield Table(title="Missing items", columns=("question", "item", "stage"), rows=lost)


def _variants(cases: Sequence[Case]) -> Table:
    rows: list[Sequence[str | int]] = []
    for name in cases[0].facts["variants"]:
        results = [case.facts["variants"][name] for case in cases]
        complete = sum(
            result["covered"] == case.facts["items"] for result, case in zip(results, cases, strict=True)
        )
        shown = (round(mean(result[kind] for result in results)) for kind in ("description", "body", "bytes"))
        rows.append((name, complete, sum(result["covered"] for result in results), *shown))
    return Table(
        title="Variants",
        columns=(
            "variant",
            f"complete /{len(cases)}",
            f"items /{_items(cases)}",
            "descriptions",
            "bodies",
            "bytes",
        ),
        rows=rows,
        note="The last three columns are what the judge was shown for one question, on average.",
    )


def _curve(cases: Sequence[Case]) -> Table:
    by_size = list(zip(*(case.facts["curve"] for case in cases), strict=True))
    needed = [case.facts["items"] for case in cases]
    return Table(
        title="Coverage, %, by size of the shortlist",
        columns=("shortlist", *(str(size) for size in range(1, len(by_size) + 1))),
        rows=[
            ("complete packets", *(100 * sum(map(int.__eq__, got, needed)) / len(cases) for got in by_size)),
            ("items covered", *(100 * sum(got) / sum(needed) for got in by_size)),
        ],
        curve=True,
    )


def _with_index(cases: Sequence[Case]) -> Table:
    complete, named = sum(case.hook for case in cases), sum(case.facts["named"] for case in cases)
    return Table(
        title="With the index",
        columns=("questions", "complete", "complete or named", "mean bytes of text"),
        rows=[(len(cases), complete, named, round(mean(case.facts["text"] for case in cases)))],
        note="Named: the index lists all that is missing, so one `open` could complete the answer.",
    )


def _weak(tally: Tally) -> Table:
    groups = {
        "complete": [case for case in tally.cases if case.hook],
        "incomplete": [case for case in tally.cases if not case.hook],
        "unanswerable": tally.apart,
    }
    return Table(
        title="Packets flagged as weak",
        columns=("questions", "count", "flagged"),
        rows=[
            (name, len(cases), sum(case.facts["weak"] for case in cases)) for name, cases in groups.items()
        ],
        note="An unanswerable question never counts as complete. Flagging it is the right answer.",
    )


def _items(cases: Sequence[Case]) -> int:
    return sum(case.facts["items"] for case in cases)
