"""The labelled errors that ship in the package."""

import json
from pathlib import Path
from typing import NamedTuple

from agent_hooks.plugin import Failure
from triage.rule.kinds import KINDS, Action

DATA = Path(__file__).parent / "data"


class Labelled(NamedTuple):
    failure: Failure
    kind: str
    family: str
    """A name shared by real errors with nearly the same wording. It is "" for a model-written one."""

    @property
    def action(self) -> Action:
        return KINDS[self.kind].action


def tune_rows() -> list[Labelled]:
    """Real errors, to which the patterns and the classifier are fitted."""
    return read_rows(DATA / "errors" / "tune.jsonl")


def check_rows() -> list[Labelled]:
    """Real errors to which nothing is fitted."""
    return read_rows(DATA / "errors" / "check.jsonl")


def read_rows(path: Path) -> list[Labelled]:
    return [
        Labelled(Failure(message=row["message"], status=row["status"]), row["kind"], row.get("family", ""))
        for row in map(json.loads, path.read_bytes().splitlines())
    ]
