"""The gate: a hook runs inside an agent only if it is enabled, and has passed or was forced.

This module and all that it imports use the standard library alone, since hosts ask it on every prompt.
"""

import hashlib
import json
from typing import Any, NamedTuple

from agent_hooks.base.errors import InputError, nearest
from agent_hooks.base.judge_choice import judge_overrides
from agent_hooks.base.repo import Repo
from agent_hooks.gate.catalog import Catalog, load_catalog
from agent_hooks.gate.config import Config, Tables
from agent_hooks.gate.receipts import Receipt, read_receipts, receipt_dir
from agent_hooks.gate.settings import ENABLED, FORCE, HOLDOUT_TABLE, JUDGE, HookInfo
from replay_corpus.base.folders import private_dir


class HookStatus(NamedTuple):
    """Whether a hook is on, and why."""

    enabled: bool
    forced: bool
    receipt: Receipt | None
    """The receipt for the present settings."""
    changed: list[str]
    """The settings whose change voided the last receipt."""

    @property
    def passed(self) -> bool:
        return self.receipt is not None and self.receipt.verdict == "pass"

    @property
    def active(self) -> bool:
        return self.enabled and (self.passed or self.forced)

    @property
    def reason(self) -> str:
        if self.receipt:
            trial = {
                "pass": "you accepted your team's result" if self.receipt.accepted else "it passed its trial",
                "fail": "it failed its trial",
            }.get(self.receipt.verdict, "its trial had too few cases")
        elif self.changed:
            trial = f"its receipt is void, since the setting {', '.join(self.changed)} changed"
        else:
            trial = "it has no receipt"
        if not self.enabled:
            return f"not enabled; {trial}"
        if self.passed:
            return f"enabled, and {trial}"
        return f"forced, though {trial}" if self.forced else f"enabled, but {trial}"


class Gate:
    """Config and receipts for one repository."""

    def __init__(self, repo: Repo, flags: Tables | None = None, catalog: Catalog | None = None) -> None:
        self.repo = repo
        self.catalog = load_catalog() if catalog is None else catalog
        self.config = Config(repo, self.catalog, flags or {})

    @property
    def hooks(self) -> list[HookInfo]:
        return [entry for entry in self.catalog.values() if not entry.experiment]

    def hook(self, name: str) -> HookInfo:
        """The hook that a user named."""
        entry = self.catalog.get(name)
        if entry is None:
            raise InputError(f"there is no hook {name!r}{nearest(name, [each.name for each in self.hooks])}")
        if entry.experiment:
            raise InputError(
                f"{name} is an experiment, not a hook: `replay-eval --experiment {name}` scores it"
            )
        return entry

    def scope(self, name: str) -> Repo | None:
        """Whose receipt it is: this repository's, or with None the user's."""
        return None if self.catalog[name].user_wide else self.repo

    def judge(self, name: str) -> str:
        """The judge that a hook is set to use. One that has no such setting is local."""
        return str(self.config.table(name).get(JUDGE.name, JUDGE.default))

    def holdout(self, name: str) -> int:
        """The percentage of sessions in which a hook is kept off, for comparison."""
        return int(self.config.chosen[HOLDOUT_TABLE].get(name, 0))

    def terms(self, name: str) -> tuple[dict[str, Any], list[str]]:
        """The settings that a receipt is for, and which of them are not at their default."""
        named = [
            (table, setting)
            for table in (name, *self.catalog[name].uses)
            for setting in self.catalog[table].settings
            if setting.name not in (ENABLED.name, FORCE.name)
        ]
        settings, chosen = {}, []
        for table, setting in named:
            key, value = f"{table}.{setting.name}", self.config.table(table)[setting.name]
            settings[key] = json.loads(json.dumps(value, default=str))
            chosen += [key] if value != setting.default else []
        if self.judge(name) == "jev":  # another endpoint or model is another judge
            for key, value in judge_overrides(self.config.table("jev")).items():
                settings[f"jev.{key}"] = value
                chosen += [f"jev.{key}"] if value else []
        return settings, chosen

    def status(self, name: str) -> HookStatus:
        table, terms = self.config.table(name), self.terms(name)
        receipts = read_receipts(name, self.scope(name))
        receipt = next((each for each in receipts if each.covers(*terms)), None)
        changed = receipts[0].differences(*terms) if receipts and not receipt else []
        return HookStatus(table[ENABLED.name], table[FORCE.name], receipt, changed)

    def is_active(self, name: str) -> bool:
        return bool(self.config.table(name).get(ENABLED.name)) and self.status(name).active

    def active(self, offer: str) -> list[HookInfo]:
        """The active hooks that offer `context`, `decide` or `tools`."""
        return [entry for entry in self.hooks if offer in entry.offers and self.is_active(entry.name)]

    def take_notices(self) -> list[str]:
        """A line for each hook that a changed setting switched off. Each change is told once."""
        notices = []
        for entry in self.hooks:
            if not self.config.table(entry.name)[ENABLED.name]:
                continue
            status = self.status(entry.name)
            if status.changed and not status.active and self._is_first_notice(entry.name):
                notices.append(
                    f"agent-hooks: {entry.name} is off: {status.reason.removeprefix('enabled, but ')}. "
                    f"Run `replay-eval --hook {entry.name}` to score it again."
                )
        return notices

    def _is_first_notice(self, name: str) -> bool:
        scope = self.scope(name)
        change = json.dumps([read_receipts(name, scope)[0].time, self.terms(name)[0]], sort_keys=True)
        marker = f"{name}.{hashlib.sha256(change.encode()).hexdigest()[:16]}.told"
        try:
            (private_dir(receipt_dir(scope)) / marker).touch(mode=0o600, exist_ok=False)
        except OSError:
            return False
        return True
