"""The values of a trial that simulates what sessions would cost if the agent compacted at another size.

Such a trial has no right and wrong cases. It yields a `Sample` for each session, and `Trial.simulate` turns all of
them into costs. The harness adds those up and gives the verdict.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

CAVEAT = "This is a simulation, and cannot see what a summary forgets."


@dataclass(frozen=True, kw_only=True)
class Sample:
    """What the simulation needs to know of one session."""

    host: str
    started: datetime | None
    largest_prompt: int
    """In tokens."""
    model: str
    """The model that was sent that prompt."""
    data: Any
    """The trial's own JSON data. It is cached, so keep text from the log out of it."""


@dataclass(frozen=True)
class AgentSize:
    """When a session's agent would compact today, without the hook. The harness works this out."""

    tokens: int | None = None
    """None if it is not known. The compactions in the log then stand for it."""
    can_change: bool = True
    """False if the suite has no way to set a size in this agent."""


@dataclass(frozen=True, kw_only=True)
class SessionCost:
    """A session's main thread in dollars, and what compacting at a size would have saved of that."""

    host: str
    dollars: float
    saving: float = 0
    cautious_saving: float = 0
    """Under less favourable assumptions. This one decides the verdict."""
    compactions: int = 0


@dataclass(frozen=True, kw_only=True)
class Simulation:
    tokens: int
    """The size to use. The receipt keeps it, and `Runtime.chosen_size` gives it back."""
    sessions: Sequence[SessionCost]
    """Each session at a size that was not chosen on it."""
    by_size: Mapping[int, Sequence[SessionCost]]
    """Every session at each size that was tried, for the report's chart."""
    assumptions: str
