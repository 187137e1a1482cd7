"""Receipts: what a trial found for a hook under given settings."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from agent_hooks.base.dirs import state_dir
from agent_hooks.base.files import write_atomic
from agent_hooks.base.formats import parse_versioned
from agent_hooks.base.repo import Repo
from replay_corpus.base.folders import private_dir

FORMAT = 1
RULES = 3
"""The version of the gate's rules. A receipt from earlier rules still counts, and `status` suggests a new trial."""
_KEPT = 16


class Receipt(NamedTuple):
    hook: str
    repository: str | None
    """None for a user-wide hook."""
    settings: dict[str, Any]
    """Every setting in force, as `table.key`."""
    chosen: list[str]
    """Those that were not left at their default."""
    judge: str
    verdict: str
    basis: dict[str, int]
    """How many cases were the `user`'s, and how many `bundled`."""
    baseline: float
    score: float
    version: str
    """The version of the package that the hook came in."""
    time: str
    rules: int = RULES
    accepted: bool = False
    """It is a colleague's result, which the user accepted."""
    revision: int = 1
    """The `Trial.revision` that gave this result."""
    tokens: int = 0
    """For a simulation, the compaction size that it chose. `score` is then the cautious saving in percent."""
    hosts: Sequence[str] = ()
    """For a simulation, the agents in which that size may be set."""
    largest_prompts: Mapping[str, int] = {}
    """For a simulation, the largest prompt seen for each model, which shows its window."""

    def covers(self, settings: dict[str, Any], chosen: list[str]) -> bool:
        """Whether it applies to these settings. It still does if an upgrade changed only a default."""
        return not self.differences(settings, chosen)

    def differences(self, settings: dict[str, Any], chosen: list[str]) -> list[str]:
        keys = {*chosen, *self.chosen} & set(settings)
        return sorted(key for key in keys if self.settings.get(key) != settings[key])


def receipt_dir(repo: Repo | None) -> Path:
    return state_dir() / "receipts" / (repo.key if repo else "user")


def receipt_file(hook: str, repo: Repo | None) -> Path:
    return receipt_dir(repo) / f"{hook}.json"


def read_receipts(hook: str, repo: Repo | None) -> list[Receipt]:
    """A hook's receipts, newest first. A damaged file holds none, so the gate stays shut until the next run."""
    return _read(receipt_file(hook, repo))


def scored_repositories() -> set[str]:
    """The path of every repository that has a receipt."""
    files = (state_dir() / "receipts").glob("*/*.json")
    return {each.repository for file in files for each in _read(file) if isinstance(each.repository, str)}


def save_receipt(receipt: Receipt, repo: Repo | None) -> bool:
    """Replace the receipt for the same settings. Too few cases never overrule a pass or a fail."""
    older = read_receipts(receipt.hook, repo)
    replaced = [each for each in older if each.covers(receipt.settings, receipt.chosen)]
    decided = any(each.verdict != "insufficient" and each.revision >= receipt.revision for each in replaced)
    if receipt.verdict == "insufficient" and decided:
        return False
    kept = [receipt, *(each for each in older if each not in replaced)][:_KEPT]
    document = {"format": FORMAT, "receipts": [each._asdict() for each in kept]}
    private_dir(receipt_dir(repo))
    write_atomic(receipt_file(receipt.hook, repo), json.dumps(document, indent=2).encode())
    return True


def _read(path: Path) -> list[Receipt]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = parse_versioned(path.read_bytes(), path, FORMAT)["receipts"]
        rows = [Receipt._field_defaults | {"rules": 1} | row for row in stored]
        return [
            Receipt(*(row[field] for field in Receipt._fields))
            for row in rows
            if (type(row["settings"]), type(row["chosen"]), type(row["revision"])) == (dict, list, int)
        ]
    return []
