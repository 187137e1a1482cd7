"""Tables made from a report, and curves as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import structs

from agent_hooks.evaluate.replay.bill import Bill
from agent_hooks.evaluate.replay.report import HookReport, Report
from agent_hooks.evaluate.replay.steps import Steps
from agent_hooks.evaluate.replay.worth import Balance, PartBalance, Worth
from agent_hooks.evaluate.report import bill_summary, saving
from agent_hooks.evaluate.report.wording import cell, dollars, share, verdict_label
from agent_hooks.trial import Table

_BALANCE_COLUMNS = ("ceiling, steps", "cost, steps", "break-even, %")


def repository_table(report: Report) -> Table:
    """The most expensive repository first, with the verdict of each hook that is not user-wide."""
    hooks = list(dict.fromkeys(name for each in report.repositories for name in each.hooks))
    rows: list[tuple[str | int, ...]] = [
        (
            _short(each.repository, report),
            each.corpus.sessions_found,
            dollars(each.bill.dollars) if each.bill.dollars else "-",
            *(verdict_label(each.hooks[name]) for name in hooks),
        )
        for each in sorted(report.repositories, key=lambda each: -each.bill.dollars)
    ]
    return Table(
        title="By repository",
        columns=("repository", "sessions", "bill", *hooks),
        rows=rows,
        note="Each repository has its own verdicts. Run `agent-hooks enable NAME` in one where a hook passed.",
    )


def repository_scores_table(report: Report) -> Table:
    return Table(
        title="Scores by repository",
        columns=("repository", "hook", "cases", "baseline %", "control %", "hook %", "break-even %"),
        rows=[
            (
                _short(each.repository, report),
                name,
                *(hook.cases, hook.baseline, hook.best_control.score, hook.score, _break_even(hook.worth)),
            )
            for each in report.repositories
            for name, hook in each.hooks.items()
            if hook.cases
        ],
    )


def bill_tables(bill: Bill) -> list[Table]:
    def table(title: str, column: str, amounts: Mapping[str, float], note: str = "") -> Table:
        rows = [(name, dollars(amount), share(amount, bill.dollars)) for name, amount in amounts.items()]
        return Table(title=title, columns=(column, "cost", "of the bill"), rows=rows, note=note)

    if not bill.dollars:
        return []
    parts = {bill_summary.PART_NAMES[name]: amount for name, amount in bill.parts.items()}
    tables = [
        table("The bill by part", "part", parts, "How the total splits is an estimate."),
        table("Instruction files", "file", bill.instructions, "Estimated from each file's size at the time."),
        table("By model", "model", bill.by_model),
        table("By month", "month", bill.by_month),
        sessions_table(bill),
    ]
    return [each for each in tables if each.rows]


def sessions_table(bill: Bill) -> Table:
    return Table(
        title="The most expensive sessions",
        columns=("started", "cost", "calls", "largest prompt", "session"),
        rows=[
            (
                f"{each.started:%Y-%m-%d}" if each.started else "-",
                dollars(each.dollars),
                each.calls,
                each.largest_prompt,
                each.id,
            )
            for each in bill.most_expensive
        ],
    )


def steps_table(steps: Steps) -> Table:
    spent = sum(steps.costs.values()) or 1
    return Table(
        title="Steps of the main thread",
        columns=("activity", "steps", "steps, %", "cost, %"),
        rows=[
            (name, number, 100 * number / steps.total, 100 * steps.costs[name] / spent)
            for name, number in steps.counts.items()
        ],
        note=f"{steps.finds:,} searching steps were finds: they led straight to a file that was new to the agent.",
    )


def hook_tables(hook: HookReport) -> list[Table]:
    """The tables that the harness makes for any hook."""
    tables = [
        kinds_table(hook),
        parts_table(hook.worth),
        sizes_table(hook.worth),
        saving.by_size_table(hook.saving),
    ]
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
        title="Ceiling and cost by part",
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
        note="This is the text in the main thread alone. A ceiling is an upper bound, not a saving.",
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
