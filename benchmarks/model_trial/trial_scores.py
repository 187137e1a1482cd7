"""Steps, characters and files by arm. Arms are compared on the same tasks, and the intervals resample tasks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from trial_records import ARMS, Records

from agent_hooks.evaluate.replay.scoring import resampled_sums


class Result(NamedTuple):
    """Of one task in one run."""

    steps: int
    characters: int
    """All that the model was shown: the prompt, the hooks' text, the tools' descriptions and each step's output."""
    right_files: int
    named_files: int
    lecter_steps: int
    grep_steps: int


def read_results(records: Records) -> dict[tuple[str, int], dict[str, Result]]:
    """The result of each answered task, by arm and repeat."""
    tasks, results = records.tasks(), defaultdict(dict)
    for run in sorted(records.runs(), key=lambda run: (list(ARMS).index(run.arm), run.repeat)):
        steps = defaultdict(list)
        for entry in records.log(run.id):
            task = entry["task"]
            if "answer" not in entry:
                steps[task].append(entry)
                continue
            results[run.arm, run.repeat][task] = Result(
                steps=len(steps[task]),
                characters=len(run.openings[task]) + sum(len(step["output"]) for step in steps[task]),
                right_files=len(set(entry["answer"]).intersection(tasks[task].edited)),
                named_files=len(entry["answer"]),
                lecter_steps=sum(_runs("lecter", step["script"]) for step in steps[task]),
                grep_steps=sum(_runs("rg|grep|git grep", step["script"]) for step in steps[task]),
            )
    return results


def _runs(programs: str, script: str) -> bool:
    """Whether a command starts with one of the programs. A filter after a pipe does not count."""
    return bool(re.search(rf"(?:^|[;(]|&&)\s*(?:{programs})\s", script, re.MULTILINE))


def report(records: Records) -> Iterator[str]:
    """Markdown tables, of the tasks that every arm has answered."""
    results, all_tasks = read_results(records), records.tasks()
    tasks = [task for task in all_tasks if results and all(task in each for each in results.values())]
    if not tasks:
        raise SystemExit("No task has been answered in every arm that was started.")
    rows = {key: np.array([each[task] for task in tasks]) for key, each in results.items()}
    repositories = len({all_tasks[task].clone for task in tasks})
    edited = sum(len(all_tasks[task].edited) for task in tasks)
    yield f"Tasks: {len(tasks)} of {len(all_tasks)}. Repositories: {repositories}. Files really edited: {edited}.\n"
    yield "| Arm | Steps | Characters | Right files | Files named | Steps with Lecter | Steps with grep |"
    yield "| --- | --: | --: | --: | --: | --: | --: |"
    for (arm, repeat), values in rows.items():
        yield _row(_label(arm, repeat), *(f"{total:,}" for total in values.sum(axis=0)))
    repeats = defaultdict(list)
    for (arm, _), values in rows.items():
        repeats[arm].append(values)
    if alone := repeats.pop("alone", None):
        yield "\n| Change, % (95% interval) | Steps | Characters | Right files |\n| --- | --: | --: | --: |"
        for repeat, values in enumerate(alone[1:], 2):
            yield _row(f"{_label('alone', repeat)}, against the first", *_changes(alone[0], values))
        for arm, values in repeats.items():
            yield _row(f"{arm}, against alone", *_changes(np.mean(alone, axis=0), np.mean(values, axis=0)))


def _changes(before: np.ndarray, after: np.ndarray) -> Iterator[str]:
    for column in range(3):
        sums_before, sums_after = resampled_sums(list(zip(before[:, column], after[:, column], strict=True)))
        if not sums_before.all():
            yield "too few"
            continue
        low, high = np.percentile(100 * (sums_after / sums_before - 1), [2.5, 97.5])
        change = 100 * (after[:, column].sum() / before[:, column].sum() - 1)
        yield f"{change:+.0f} ({low:+.0f} to {high:+.0f})"


def _label(arm: str, repeat: int) -> str:
    return arm if repeat == 1 else f"{arm}, run {repeat}"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
