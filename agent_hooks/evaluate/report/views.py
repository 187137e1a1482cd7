"""Tables made from a report, and curves as CSV."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from msgspec import structs

from agent_hooks.evaluate.replay.report import HookReport, Report
from agent_hooks.evaluate.replay.steps import Steps
from agent_hooks.evaluate.replay.worth import Balance, PartBalance, Worth
from agent_hooks.evaluate.report.wording import cell
from agent_hooks.trial import Table

_BALANCE_COLUMNS = ("ceiling, steps", "cost, steps", "break-even, %")


def repository_table(report: Report) -> Table:
    rows = [
        (
            _short(each.repository, report),
            name,
            *(hook.cases, hook.baseline, hook.best_control.score, hook.score),
            _break_even(hook.worth),
            hook.verdict,
        )
        for each in report.repositories
        for name, hook in each.hooks.items()
    ]
    return Table(
        title="By repository",
        columns=(
            "repository",
            "hook",
            "cases",
            "baseline %",
            "control %",
            "hook %",
            "break-even %",
            "verdict",
        ),
        rows=rows,
        note="Each repository has its own gate. Run `agent-hooks enable NAME` in one where a hook passed.",
    )


def steps_table(steps: Steps) -> Table:
    spent = sum(steps.costs.values()) or 1
    return Table(
        title="Where the steps go",
        columns=("activity", "steps", "steps, %", "cost, %"),
        rows=[
            (name, number, 100 * number / steps.total, 100 * steps.costs[name] / spent)
            for name, number in steps.counts.items()
        ],
        note=f"Finds: {steps.finds:,} of the searching steps led straight to a file that was new to the agent.",
    )


def hook_tables(hook: HookReport) -> list[Table]:
    """The tables that the harness makes for any hook."""
    tables = [kinds_table(hook), parts_table(hook.worth), sizes_table(hook.worth)]
    return [table for table in tables if table]


def kinds_table(hook: HookReport) -> Table | None:
    if len(hook.kinds) < 2:
        return None
    return Table(
        title="By kind of case",
        columns=("kind", "cases", "baseline %", "hook %", "gain", "best control", "its %"),
        rows=[
            (kind, each.cases, each.baseline, each.score, each.gain, *structs.astuple(each.best_control))
            for kind, each in hook.kinds.items()
        ],
    )


def parts_table(worth: Worth | None) -> Table | None:
    if not worth or not worth.parts:
        return None
    return Table(
        title="The account by part",
        columns=("part", "times", "finds named, or calls that helped", *_BALANCE_COLUMNS),
        rows=[
            (name, part.times, _share(part), part.ceiling, part.cost, _break_even(part))
            for name, part in worth.parts.items()
        ],
    )


def sizes_table(worth: Worth | None) -> Table | None:
    if not worth or not any(part.times for part in worth.sizes.values()):
        return None
    return Table(
        title="Ceiling and cost by size",
        columns=("characters", "finds named", *_BALANCE_COLUMNS),
        rows=[
            (f"{size:,}", _share(part), part.ceiling, part.cost, _break_even(part))
            for size, part in worth.sizes.items()
        ],
        note="The text in the main thread alone. A ceiling is an upper bound, and not a saving.",
    )


def curve_csv(tables: Iterable[Table]) -> str:
    """Each curve with one row for each of its sizes. A blank line separates two curves."""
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


def _break_even(balance: Balance | None) -> float | str:
    return "-" if balance is None or balance.break_even is None else balance.break_even


def _share(part: PartBalance) -> str:
    return f"{part.hits:,} of {part.chances:,} ({part.hits / part.chances:.0%})" if part.chances else "-"
