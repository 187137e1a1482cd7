"""`status`."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from agent_hooks.base.options import JsonOption, RepoOption
from agent_hooks.base.terminal import printable
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import Receipt
from agent_hooks.gate.settings import HookInfo
from agent_hooks.gate.states import State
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
    """Show which hooks are on, why, and where they act.

    Example: agent-hooks status --json
    """
    from agent_hooks.hosts import installed_hosts

    gate = open_gate(repo)
    recorded = [line for record in read_records(gate.repo) for line in record]
    hosts = installed_hosts(gate.repo)
    hooks = {entry.name: _describe(gate, entry, recorded, hosts) for entry in gate.hooks}
    if as_json:
        print(
            json.dumps(
                {"format": 1, "repository": str(gate.repo.home), "hosts": hosts, "hooks": hooks}, indent=2
            )
        )
        return
    lines = [
        f"Repository: {gate.repo.home}",
        f"Connected agents: {', '.join(hosts) or 'none. Run `agent-hooks setup`, or `agent-hooks install HOST`.'}",
    ]
    for name, hook in hooks.items():
        lines += ["", f"{name}: {'on' if hook['active'] else 'off'} ({hook['reason']}){_caveat(hook)}"]
        lines += [f"  {label:<7} {text}" for label, text in _details(hook) if text]
    print(printable("\n".join(lines)))


def _describe(gate: Gate, entry: HookInfo, lines: list[Line], hosts: list[str]) -> dict[str, Any]:
    from agent_hooks.cli.advice import next_step
    from agent_hooks.cli.compaction import sets_size, sizes_in_force
    from agent_hooks.cli.failed_calls import reach_by_agent

    status = gate.status(entry.name)
    receipt = status.receipt
    agents = reach_by_agent(hosts) if status.active and "decide" in entry.offers else {}
    return {
        "enabled": status.enabled,
        "active": status.active,
        "forced": status.forced,
        "state": status.state,
        "reason": status.reason,
        "basis": receipt.basis if receipt else None,
        "receipt": receipt._asdict() if receipt else None,
        "acts": load_hook(entry).acts,
        "agents": {name: reach._asdict() for name, reach in agents.items()},
        "sizes": [size._asdict() for size in sizes_in_force(gate)] if sets_size(gate, entry.name) else [],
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


def _caveat(hook: dict[str, Any]) -> str:
    missed = [name for name, reach in hook["agents"].items() if not reach["acts"]]
    return f", but not in {', '.join(missed)} as usually started" if missed else ""


def _details(hook: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The label and text of each line under a hook."""
    from agent_hooks.cli.advice import describe_receipt

    if any((hook["basis"] or {}).values()) and hook["state"] != State.OUTDATED:
        yield "trial", describe_receipt(Receipt(**hook["receipt"]))
    places = [reach["text"] for reach in hook["agents"].values()] or [hook["acts"]]
    yield from (("" if number else "acts", text) for number, text in enumerate(places))
    for number, size in enumerate(hook["sizes"]):
        yield "" if number else "size", f"{size['host']} {size['text']}"
    if hook["holdout"]:
        yield "holdout", f"off in {hook['holdout']}% of sessions, so that `agent-hooks impact` can compare"
    counts = ", ".join(f"{_USE_LABELS[key]} {count:,}" for key, count in hook["use"].items() if count)
    yield "use", counts or ("no session yet" if hook["active"] else "")
    yield "worse", hook["worse"]
    yield "next", hook["next"]
