"""Receipts: what a trial found for a hook under given settings."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from agent_hooks.base.dirs import state_dir
from agent_hooks.base.files import write_atomic
from agent_hooks.base.formats import check_format
from agent_hooks.base.repo import Repo
from replay_corpus.base.folders import private_dir

FORMAT = 1
RULES = 2
"""The version of the gate's rules. From 2, a hook must also be able to pay for its text."""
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
    """Of the package that the hook came in."""
    time: str
    rules: int = RULES
    accepted: bool = False
    """It is a colleague's result, which the user accepted."""

    def covers(self, settings: dict[str, Any], chosen: list[str]) -> bool:
        """Whether it speaks for these settings. A default that an upgrade changed does not void it."""
        return not self.differences(settings, chosen)

    def differences(self, settings: dict[str, Any], chosen: list[str]) -> list[str]:
        keys = {*chosen, *self.chosen} & set(settings)
        return sorted(key for key in keys if self.settings.get(key) != settings[key])


def receipt_dir(repo: Repo | None) -> Path:
    return state_dir() / "receipts" / (repo.key if repo else "user")


def read_receipts(hook: str, repo: Repo | None) -> list[Receipt]:
    """A hook's receipts, newest first. A damaged file holds none, so the gate stays shut until the next run."""
    path = receipt_dir(repo) / f"{hook}.json"
    try:
        document = json.loads(path.read_bytes())
        check_format(path, document["format"], FORMAT)
        rows = [{"rules": 1, "accepted": False} | row for row in document["receipts"]]
        receipts = [Receipt(*(row[field] for field in Receipt._fields)) for row in rows]
        return [
            each for each in receipts if isinstance(each.settings, dict) and isinstance(each.chosen, list)
        ]
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return []


def save_receipt(receipt: Receipt, repo: Repo | None) -> bool:
    """Replace the receipt for the same settings. Too few cases never overrule a pass or a fail."""
    older = read_receipts(receipt.hook, repo)
    replaced = [each for each in older if each.covers(receipt.settings, receipt.chosen)]
    if receipt.verdict == "insufficient" and any(each.verdict != "insufficient" for each in replaced):
        return False
    kept = [receipt, *(each for each in older if each not in replaced)][:_KEPT]
    document = {"format": FORMAT, "receipts": [each._asdict() for each in kept]}
    path = private_dir(receipt_dir(repo)) / f"{receipt.hook}.json"
    write_atomic(path, json.dumps(document, indent=2).encode())
    return True
