"""`status`."""

import json
from collections import Counter
from typing import Any

from agent_hooks.base.options import JsonOption, RepoOption
from agent_hooks.base.terminal import printable
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import Receipt
from agent_hooks.gate.settings import HookInfo
from agent_hooks.gate.verdicts import MEASURE_NAMES, read_verdicts
from agent_hooks.live.usage import Line, read_records
from agent_hooks.plugin_loader import load_hook
from agent_hooks.runtime import open_gate

_USE_LABELS = {
    "sessions_on": "sessions on",
    "sessions_off": "sessions off",
    "texts": "texts sent",
    "characters": "characters sent",
    "calls": "tool calls",
    "errors_recovered": "errors recovered",
}


def status(repo: RepoOption = None, as_json: JsonOption = False) -> None:
    """Show which hooks are on, why, where they act, and how much they were used.

    Example: agent-hooks status --json
    """
    from agent_hooks.hosts import installed_hosts

    gate = open_gate(repo)
    recorded = [line for record in read_records(gate.repo) for line in record]
    hooks = {entry.name: _describe(gate, entry, recorded) for entry in gate.hooks}
    hosts = installed_hosts(gate.repo)
    if as_json:
        print(
            json.dumps(
                {"format": 1, "repository": str(gate.repo.home), "hosts": hosts, "hooks": hooks}, indent=2
            )
        )
        return
    lines = [
        f"Repository: {gate.repo.home}",
        f"Agents: {', '.join(hosts) or 'none (`agent-hooks setup`, or `agent-hooks install HOST`)'}",
    ]
    for name, hook in hooks.items():
        lines += ["", f"{name}: {'on' if hook['active'] else 'off'} ({hook['reason']})"]
        lines += [f"  {label:<7} {text}" for label, text in _details(hook) if text]
    print(printable("\n".join(lines)))


def _describe(gate: Gate, entry: HookInfo, lines: list[Line]) -> dict[str, Any]:
    from agent_hooks.cli.advice import next_step

    status = gate.status(entry.name)
    receipt = status.receipt
    return {
        "enabled": status.enabled,
        "active": status.active,
        "forced": status.forced,
        "state": status.state,
        "reason": status.reason,
        "basis": receipt.basis if receipt else None,
        "receipt": receipt._asdict() if receipt else None,
        "acts": load_hook(entry).acts,
        "next": next_step(gate, entry.name),
        "holdout": gate.holdout(entry.name),
        "use": _count_use([line for line in lines if line["hook"] == entry.name]),
        "worse": _describe_verdict(gate, entry.name) if status.enabled else "",
    }


def _describe_verdict(gate: Gate, name: str) -> str:
    if not (verdict := read_verdicts(gate.repo).get(name)):
        return ""
    measures = ", ".join(MEASURE_NAMES[key] for key in verdict.measures)
    outcome = "You enabled it again." if verdict.overruled else "That turned it off."
    return f"`impact` found sessions worse with it on, in {measures}. {outcome}"


def _count_use(lines: list[Line]) -> dict[str, int]:
    events = Counter(line["event"] for line in lines)
    arms = {line["session"]: line["arm"] for line in reversed(lines) if line["event"] == "active"}
    off = sum(arm == "off" for arm in arms.values())
    return {
        "sessions_on": len(arms) - off,
        "sessions_off": off,
        "texts": events["text"],
        "characters": sum(line["characters"] for line in lines if line["event"] == "text"),
        "calls": events["call"],
        "errors_recovered": events["recovered"],
    }


def _details(hook: dict[str, Any]) -> list[tuple[str, str]]:
    from agent_hooks.cli.advice import describe_receipt

    counts = ", ".join(f"{_USE_LABELS[key]} {count:,}" for key, count in hook["use"].items() if count)
    return [
        (
            "basis",
            describe_receipt(Receipt(**hook["receipt"])) if any((hook["basis"] or {}).values()) else "",
        ),
        ("acts", hook["acts"]),
        (
            "holdout",
            f"off in {hook['holdout']}% of sessions, for `agent-hooks impact`" if hook["holdout"] else "",
        ),
        ("use", counts or ("no session yet" if hook["active"] else "")),
        ("worse", hook["worse"]),
        ("next", hook["next"]),
    ]
