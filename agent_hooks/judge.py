"""Bounded questions for a model or a recording of one, and its answers. A judge writes no text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

__all__ = ["Answer", "Choice", "JudgeClient", "JudgeError", "YesNo"]


class JudgeError(Exception):
    """The judge was slow or down, or talked nonsense. Carry on without it."""


@dataclass(frozen=True)
class Choice:
    """Pick one option. A judge never sees a question's name, so the instructions must say what is meant."""

    instructions: str
    options: Mapping[str, str | None]
    """Each option's name, and what it means."""


@dataclass(frozen=True)
class YesNo:
    instructions: str


@dataclass(frozen=True)
class Answer:
    choice: str
    """An option's name, or `yes` or `no`."""
    confidence: float
    probabilities: Mapping[str, float] = field(default_factory=dict)
    """By option, or by `yes` and `no`. Use them to rank: they are not probabilities of truth."""
    confidence_from: str = ""
    """For the judge `chat`: `logprobs`, or `stated` if the server gave none and the model was asked how sure it is."""


class JudgeClient(Protocol):
    name: str
    """`chat`, `jev` or `recorded`."""
    max_state_bytes: int
    """How much state, as JSON, one request can hold beside a short question."""

    def ask(
        self, state: Any, questions: Mapping[str, Choice | YesNo], *, timeout: float | None = None
    ) -> dict[str, Answer]:
        """Answer every question about `state`, which is text or JSON data, within `timeout` seconds.

        Raises `JudgeError` if the judge fails. Any other error, such as a question that a recording
        lacks or a spent budget, must reach the user.
        """
        ...
