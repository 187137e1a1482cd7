"""Sharing a passing result with colleagues who have no sessions yet, and accepting one."""

import json
from contextlib import suppress

from agent_hooks.base.errors import InputError
from agent_hooks.base.files import write_atomic
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import Receipt
from agent_hooks.gate.settings import FRAME_TABLES
from agent_hooks.gate.team import read_team_file, team_file

_SHARED_FIELDS = [field for field in Receipt._fields if field not in ("hook", "repository", "accepted")]


def share(gate: Gate, name: str, holdout: int | None) -> bool:
    """Save the hook's receipt if it is a pass, and its holdout if one is given. Returns whether the file changed."""
    before = read_team_file(gate.repo)
    results, holdouts = dict(before["results"]), dict(before["holdout"])
    status = gate.status(name)
    if status.receipt and status.passed:
        result = {field: getattr(status.receipt, field) for field in _SHARED_FIELDS}
        private = _user_only(gate) & {*status.receipt.chosen}
        result["settings"] = {key: value for key, value in result["settings"].items() if key not in private}
        result["judge"] = result["judge"].partition(":")[0]  # a recording is named by its path
        results[name] = result
    if holdout is not None:
        holdouts[name] = holdout
    after = before | {"results": results, "holdout": holdouts}
    if after != before:
        write_atomic(team_file(gate.repo), (json.dumps(after, indent=2) + "\n").encode(), mode=0o644)
    return after != before


def shared_result(gate: Gate, name: str) -> Receipt | None:
    """The team's passing result as a receipt, or None. The caller checks that it covers the user's settings."""
    import msgspec

    scope = gate.scope(name)
    own = {"hook": name, "repository": str(scope.home) if scope else None, "accepted": True}
    with suppress(InputError, KeyError, TypeError, msgspec.ValidationError):
        fields = Receipt._field_defaults | read_team_file(gate.repo)["results"][name] | own
        receipt = msgspec.convert([fields[field] for field in Receipt._fields], Receipt)
        is_pass = receipt.verdict == "pass" and receipt.revision >= gate.catalog[name].revision
        # A user-wide receipt would let one repository open the gate in all others.
        if scope and is_pass and {"user", "bundled"} <= receipt.basis.keys():
            return receipt
    return None


def _user_only(gate: Gate) -> set[str]:
    tables = FRAME_TABLES | {name: hook.settings for name, hook in gate.catalog.items()}
    return {
        f"{table}.{setting.name}"
        for table, settings in tables.items()
        for setting in settings
        if setting.user_only
    }
