"""Patterns in the steps of one thread: `Session.steps`, `Turn.steps` or `Subagent.steps`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from replay_corpus.model import Step, Usage

FIND_WINDOW = 2
"""How many steps later the agent may open a file, and still have found it by the search."""


class Find(NamedTuple):
    """A step that only searches or lists, and names files that the agent then opens for the first time."""

    step: int
    files: tuple[str, ...]


def finds(steps: Sequence[Step], opened: Iterable[str] = ()) -> list[Find]:
    """The finds among the steps. `opened` holds the files that the agent had opened before the first."""
    known = set(opened)
    found = []
    for number, step in enumerate(steps):
        known.update(step.opened)
        if step.calls and all(call.kind in ("search", "list") for call in step.calls):
            named = {path for call in step.calls for path in call.named} - known
            following = steps[number + 1 : number + 1 + FIND_WINDOW]
            if files := [path for later in following for path in later.opened if path in named]:
                found.append(Find(number, tuple(dict.fromkeys(files))))
    return found


def search_runs(steps: Sequence[Step]) -> list[range]:
    """The positions of two or more exploring steps in a row, from the first that searches contents."""
    runs = []
    start = None
    for number, step in enumerate([*steps, Step()]):
        if not step.exploring:
            if start is not None and number - start >= 2:
                runs.append(range(start, number))
            start = None
        elif start is None and any(call.searches for call in step.calls):
            start = number
    return runs


def total_usage(steps: Iterable[Step]) -> Usage | None:
    """The sum of the logged usage, or None if no step has any."""
    logged = [step.usage for step in steps if step.usage]
    return sum(logged, Usage()) if logged else None
