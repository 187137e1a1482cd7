"""The gate: a hook runs inside an agent only if it is enabled, has passed or was forced, and was not found worse.

This module and all that it imports use the standard library alone, since hosts ask it on every prompt.
"""

import hashlib
import json
from typing import Any

from agent_hooks.base.errors import InputError, nearest
from agent_hooks.base.judge_spec import HTTP_JUDGES, JudgeSpec, judge_spec
from agent_hooks.base.repo import Repo
from agent_hooks.gate.catalog import Catalog, load_catalog
from agent_hooks.gate.config import Config, Tables
from agent_hooks.gate.receipts import read_receipts, receipt_dir
from agent_hooks.gate.settings import ENABLED, FORCE, HOLDOUT_TABLE, JUDGE, HookInfo
from agent_hooks.gate.states import HookStatus, State
from agent_hooks.gate.verdicts import read_verdicts
from replay_corpus.base.folders import private_dir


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
        """The hook that a user named. Raises `InputError` if there is none."""
        entry = self.catalog.get(name)
        if entry is None:
            raise InputError(f"there is no hook {name!r}{nearest(name, [each.name for each in self.hooks])}")
        if entry.experiment:
            raise InputError(
                f"{name} is an experiment, not a hook: `replay-eval --experiment {name}` scores it"
            )
        return entry

    def scope(self, name: str) -> Repo | None:
        """The repository that the hook's receipt belongs to, or None if one receipt serves them all."""
        return None if self.catalog[name].user_wide else self.repo

    def judge(self, name: str) -> str:
        """The judge that a hook is set to use. One that has no such setting is local."""
        return str(self.config.table(name).get(JUDGE.name, JUDGE.default))

    def http_judge(self, name: str) -> JudgeSpec | None:
        """The hook's judge, if it is one that is reached over HTTP."""
        judge = self.judge(name)
        return judge_spec(judge, self.config.table(judge)) if judge in HTTP_JUDGES else None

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
        if spec := self.http_judge(name):
            settings |= spec.identity
            chosen += [key for key, value in spec.identity.items() if value]
        return settings, chosen

    def status(self, name: str) -> HookStatus:
        table, terms = self.config.table(name), self.terms(name)
        receipts = read_receipts(name, self.scope(name))
        receipt = next((each for each in receipts if each.covers(*terms)), None)
        changed = receipts[0].differences(*terms) if receipts and not receipt else []
        verdict = read_verdicts(self.repo).get(name)
        return HookStatus(
            name,
            self.repo,
            enabled=table[ENABLED.name],
            forced=table[FORCE.name],
            receipt=receipt,
            changed=changed,
            outdated=receipt is not None and receipt.revision < self.catalog[name].revision,
            worse=verdict.measures if verdict and not verdict.overruled else [],
            has_effect=self._has_effect(self.catalog[name]),
        )

    def is_active(self, name: str) -> bool:
        return bool(self.config.table(name).get(ENABLED.name)) and self.status(name).active

    def active(self, offer: str) -> list[HookInfo]:
        """The active hooks that offer `context`, `decide` or `tools`."""
        return [entry for entry in self.hooks if offer in entry.offers and self.is_active(entry.name)]

    def take_notices(self) -> list[str]:
        """A line for each hook that a changed setting or an upgrade turned off. Each is reported only once."""
        enabled = [entry.name for entry in self.hooks if self.config.table(entry.name)[ENABLED.name]]
        return [
            f"agent-hooks: {status.name} is off: {status.cause}. {status.next_step}"
            for status in map(self.status, enabled)
            if status.state in (State.SETTINGS_CHANGED, State.OUTDATED) and self._is_first_notice(status.name)
        ]

    def _has_effect(self, hook: HookInfo) -> bool:
        """A hook acts by what it offers, or through a hook of the same plugin that it `uses`."""
        used = [self.catalog[name] for name in hook.uses]
        return any(each.offers for each in (hook, *used) if each.plugin == hook.plugin)

    def _is_first_notice(self, name: str) -> bool:
        scope = self.scope(name)
        change = json.dumps([read_receipts(name, scope)[0].time, self.terms(name)[0]], sort_keys=True)
        marker = f"{name}.{hashlib.sha256(change.encode()).hexdigest()[:16]}.told"
        try:
            (private_dir(receipt_dir(scope)) / marker).touch(mode=0o600, exist_ok=False)
        except OSError:
            return False
        return True
