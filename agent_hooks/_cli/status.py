"""`status`."""

import json
from typing import Any

from agent_hooks._base.options import JsonOption, RepoOption
from agent_hooks._base.terminal import printable
from agent_hooks._gate.gate import Gate
from agent_hooks._gate.hook_info import HookInfo
from agent_hooks._plugins import load_hook
from agent_hooks._runtime import Runtime


def status(repo: RepoOption = None, as_json: JsonOption = False) -> None:
    """Show which hooks are on, why, and where they act.

    Example: agent-hooks status --json
    """
    from agent_hooks._hosts import installed_hosts

    gate = Runtime.open(repo)._gate
    hooks = {entry.name: _describe(gate, entry) for entry in gate.hooks}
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
        f"Agents: {', '.join(hosts) or 'none (`agent-hooks install HOST`)'}",
    ]
    for name, hook in hooks.items():
        lines += ["", f"{name}: {'on' if hook['active'] else 'off'} ({hook['reason']})"]
        lines += [f"  {label:<6} {text}" for label, text in _details(hook) if text]
    print(printable("\n".join(lines)))


def _describe(gate: Gate, entry: HookInfo) -> dict[str, Any]:
    standing = gate.standing(entry.name)
    receipt = standing.receipt
    rerun = f"`replay-eval --hook {entry.name}`"
    if receipt is None or receipt.verdict == "insufficient":
        suggestion = f"{rerun} scores it."
    elif receipt.version != entry.version:
        suggestion = (
            f"It was scored with version {receipt.version}, and this is {entry.version}: run {rerun} again."
        )
    else:
        suggestion = f"`agent-hooks enable {entry.name}`" if standing.passed and not standing.enabled else ""
    return {
        "enabled": standing.enabled,
        "active": standing.active,
        "forced": standing.forced,
        "reason": standing.reason,
        "basis": receipt.basis if receipt else None,
        "receipt": receipt._asdict() if receipt else None,
        "acts": load_hook(entry).acts,
        "next": suggestion,
    }


def _details(hook: dict[str, Any]) -> list[tuple[str, str]]:
    basis = ""
    if receipt := hook["receipt"]:
        basis = (
            f"{hook['basis']['user']:,} of your cases and {hook['basis']['bundled']:,} bundled: "
            f"{receipt['baseline']:.1f}% to {receipt['score']:.1f}% on {receipt['time'][:10]}"
        ) + (f", judge {receipt['judge']}" if receipt["judge"] else "")
    return [("basis", basis), ("acts", hook["acts"]), ("next", hook["next"])]
