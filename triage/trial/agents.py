"""How real agents reacted to a sample of the check rows, alone and with triage.

`benchmarks/triage_hosts.py` measures this and writes the file.
"""

import csv
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agent_hooks.plugin import Runtime, Table, Tally
from triage.corpus import DATA

REACTIONS_FILE = DATA / "reactions.csv"


class Reaction(NamedTuple):
    """A row of the file."""

    host: str
    agent: str
    """The program's name and version. One host may have several."""
    error: str
    """The id of a check row."""
    right: str
    alone: str
    with_triage: str


class Rates(NamedTuple):
    """An agent's results, in percent. Harmful is the share of "end" errors that it retried or shrank."""

    agent: str
    errors: int
    right_alone: float
    right_with_triage: float
    harmful_alone: float
    harmful_with_triage: float


def read_reactions(file: Path = REACTIONS_FILE) -> list[Reaction]:
    with file.open(encoding="utf-8", newline="") as lines:
        return [Reaction(**row) for row in csv.DictReader(lines)]


def rates(reactions: Sequence[Reaction]) -> list[Rates]:
    by_agent = defaultdict(list)
    for reaction in reactions:
        by_agent[reaction.agent].append(reaction)
    return [_rates_of(agent, rows) for agent, rows in by_agent.items()]


def controls(runtime: Runtime, tally: Tally) -> dict[str, float]:
    """What the user's own agents get right with no help."""
    return {_control_name(each): each.right_alone for each in _own(tally)}


def table(tally: Tally) -> Table:
    """The user's own agents, or every agent if the logs show none that was measured."""
    return Table(
        title="First reactions of real agents",
        columns=("agent", "errors", "right alone %", "with triage %", "harmful alone %", "with triage %"),
        rows=_own(tally) or rates(read_reactions()),
        note="Measured beforehand, on bundled errors that a mock model played to each agent. Triage can start a "
        "retry or a shrink, and cannot stop one.",
    )


def _control_name(agent: Rates) -> str:
    """With the agent's result under triage, which is lower than triage's own score."""
    return (
        f"{agent.agent} alone, on {agent.errors} bundled errors; {agent.right_with_triage:.0f}% with triage"
    )


def _own(tally: Tally) -> list[Rates]:
    return rates([reaction for reaction in read_reactions() if tally.hosts[reaction.host]])


def _rates_of(agent: str, rows: Sequence[Reaction]) -> Rates:
    ends = [row for row in rows if row.right == "end"]
    return Rates(
        agent,
        len(rows),
        100 * sum(row.alone == row.right for row in rows) / len(rows),
        100 * sum(row.with_triage == row.right for row in rows) / len(rows),
        100 * sum(row.alone != "end" for row in ends) / len(ends),
        100 * sum(row.with_triage != "end" for row in ends) / len(ends),
    )
