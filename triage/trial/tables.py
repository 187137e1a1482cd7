"""The confusion tables and the harmful rate. The user's own errors are kept apart from the bundled ones."""

from collections import Counter
from collections.abc import Iterator, Sequence

from agent_hooks.plugin import Case, Table, Tally
from triage.rule.kinds import ACTIONS
from triage.trial import agents


def tables(tally: Tally) -> Iterator[Table]:
    sources = {
        "bundled": [case for case in tally.cases if case.bundled],
        "your own": [case for case in tally.cases if not case.bundled],
    }
    yield Table(
        title="Right and harmful",
        columns=(
            "errors",
            "cases",
            "baseline right %",
            "hook right %",
            "baseline harmful %",
            "hook harmful %",
        ),
        rows=[_summary(source, cases) for source, cases in sources.items()],
        note='Harmful is the share of "end" errors sent to retry or shrink. Yours count only once a retry or a '
        'shrink has resolved them, so none is an "end".',
    )
    for source, cases in sources.items():
        if cases:
            counts = Counter((case.facts["right"], case.facts["hook"]) for case in cases)
            yield Table(
                title=f"Confusion on {source} errors",
                columns=("right action", *(f"sent to {action}" for action in ACTIONS)),
                rows=[(right, *(counts[right, sent] for sent in ACTIONS)) for right in ACTIONS],
            )


def tables_with_agents(tally: Tally) -> Iterator[Table]:
    yield from tables(tally)
    yield agents.table(tally)


def _summary(source: str, cases: Sequence[Case]) -> list[str | int | float]:
    ends = [case for case in cases if case.facts["right"] == "end"]
    return [
        source,
        len(cases),
        _percent([case.baseline for case in cases]),
        _percent([case.hook for case in cases]),
        _percent([not case.baseline for case in ends]),
        _percent([not case.hook for case in ends]),
    ]


def _percent(flags: Sequence[bool]) -> float | str:
    return 100 * sum(flags) / len(flags) if flags else "-"
