"""How real agents reacted to a sample of the check rows, alone and with triage.

`benchmarks/triage_hosts.py` measures this and writes the file.
"""

import csv
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import msgspec

from agent_hooks.plugin import Runtime, Table, Tally
from triage.corpus import DATA

REACTIONS_FILE = DATA / "reactions.csv"
_BEHIND_GATEWAY = ("claude-code", "codex", "gemini-cli", "copilot-cli")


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
    seconds_alone: float | None = None
    """From the first request to the last, when the error keeps coming. Measured only where `right` is "end"."""
    seconds_with_triage: float | None = None


class Rates(NamedTuple):
    """An agent's results. Harmful is the percent of "end" errors that it retried or shrank."""

    agent: str
    errors: int
    right_alone: float
    right_with_triage: float
    harmful_alone: float
    harmful_with_triage: float
    seconds_alone: float
    """The mean wait on an error that should end the turn."""
    seconds_with_triage: float


def read_reactions(file: Path = REACTIONS_FILE) -> list[Reaction]:
    with file.open(encoding="utf-8", newline="") as lines:
        return msgspec.convert(
            [[cell or None for cell in row] for row in csv.reader(lines)][1:], list[Reaction], strict=False
        )


def rates(reactions: Sequence[Reaction]) -> list[Rates]:
    by_agent = defaultdict(list)
    for reaction in reactions:
        by_agent[reaction.agent].append(reaction)
    return [_rates_of(agent, rows) for agent, rows in by_agent.items()]


def controls(runtime: Runtime, tally: Tally) -> dict[str, float]:
    """What the user's own agents get right with no help."""
    return {f"{each.agent} alone, on {each.errors} other cases": each.right_alone for each in _own(tally)}


def effect(runtime: Runtime, tally: Tally) -> str:
    """What triage is worth in the agent that wrote most of the user's sessions."""
    reactions = read_reactions()
    for host, _ in tally.hosts.most_common():
        if versions := rates([each for each in reactions if each.host == host]):
            agent = versions[-1]
            condition = (
                f" It must be started with `agent-hooks run {host}`." if host in _BEHIND_GATEWAY else ""
            )
            return (
                f"In tests, {agent.agent} kept you waiting {agent.seconds_with_triage:.1f} seconds on average "
                f"on an error that no retry can cure, against {agent.seconds_alone:.1f} without triage. "
                f"It reacted rightly to {agent.right_with_triage:.0f}% of {agent.errors} errors, "
                f"against {agent.right_alone:.0f}%.{condition}"
            )
    return ""


def table(tally: Tally) -> Table:
    """The user's own agents, or every agent if the logs show none that was measured."""
    return Table(
        title="Reactions of real agents",
        columns=(
            *("agent", "errors", "right alone %", "with triage %", "harmful alone %", "with triage %"),
            *("wait alone s", "with triage s"),
        ),
        rows=_own(tally) or rates(read_reactions()),
        note="Measured beforehand, on bundled errors that a mock model played to each agent. The wait is the mean "
        "time that the agent spent retrying an error that should end the turn.",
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
        _mean_wait(row.seconds_alone for row in ends),
        _mean_wait(row.seconds_with_triage for row in ends),
    )


def _mean_wait(waits: Iterable[float | None]) -> float:
    """NaN while any wait is still to be measured."""
    return fmean(math.nan if wait is None else wait for wait in waits)
