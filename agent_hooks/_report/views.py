"""Tables made from a report, and curves as CSV."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from agent_hooks._replay.report import HookReport, Report
from agent_hooks._report.wording import cell
from agent_hooks.plugin import Table

_SCORE_COLUMNS = ("cases", "baseline %", "hook %", "gain", "fixes", "breaks", "verdict")


def summary_table(report: Report) -> Table:
    rows = [
        (name + (" (preview)" if hook.source == "commits" else ""), *_score_cells(hook))
        for name, hook in report.hooks.items()
    ]
    return Table(title="Summary", columns=("hook", *_SCORE_COLUMNS), rows=rows)


def repository_table(report: Report) -> Table:
    rows = [
        (_short(each.repository, report), name, *_score_cells(hook))
        for each in report.repositories
        for name, hook in each.hooks.items()
    ]
    return Table(
        title="By repository",
        columns=("repository", "hook", *_SCORE_COLUMNS),
        rows=rows,
        note="Each repository has its own gate. Run `agent-hooks enable NAME` in one where a hook passed.",
    )


def curve_csv(tables: Iterable[Table]) -> str:
    """Each curve with one row for each of its sizes. A blank line parts two curves."""
    blocks = []
    for table in tables:
        text = io.StringIO()
        columns = zip(("size", *table.columns[1:]), *table.rows, strict=True)
        csv.writer(text, lineterminator="\n").writerows([cell(value) for value in row] for row in columns)
        blocks.append(text.getvalue())
    return "\n".join(blocks)


def _short(repository: str, report: Report) -> str:
    """A repository's path without the folders that all of them share."""
    others = [each.repository for each in report.repositories]
    for folder in Path(repository).parents:
        if all(folder in Path(other).parents for other in others):
            return str(Path(repository).relative_to(folder))
    return repository


def _score_cells(hook: HookReport) -> tuple[int | float | str, ...]:
    return (hook.cases, hook.baseline, hook.score, hook.gain, hook.fixes, hook.breaks, hook.verdict)
