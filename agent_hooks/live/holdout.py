"""Keeping a hook off in a random share of sessions, so that `impact` can compare those with the rest."""

import hashlib

from agent_hooks.gate.gate import Gate
from agent_hooks.live.usage import UsageRecord

SIZE_BY_SESSION = ("pi", "opencode")
"""The hosts in which our plugin sets the compaction size for each session. A Python loop does too."""


def draw_arm(hook: str, session: str, holdout: int) -> str:
    """`off` for `holdout` percent of session ids and `on` for the rest, independently for each hook."""
    digest = hashlib.sha256(f"{hook}\0{session}".encode(errors="backslashreplace")).digest()
    return "off" if int.from_bytes(digest[:8]) * 100 < holdout << 64 else "on"


def held_out(gate: Gate, record: UsageRecord) -> frozenset[str]:
    """The hooks that are off in the record's session. A recorded arm holds even if the holdout is now 0."""
    if not record.session:
        return frozenset()
    shares = {hook.name: share for hook in gate.hooks if (share := gate.holdout(hook.name))}
    drawn = {name: draw_arm(name, record.session, share) for name, share in shares.items()}
    return frozenset(name for name, arm in (drawn | _recorded_arms(record)).items() if arm == "off")


def assign(
    gate: Gate,
    record: UsageRecord,
    host: str,
    *,
    tools_follow_session: bool = True,
    comparable: bool = True,
    offer: str = "",
) -> frozenset[str]:
    """Record the arm of each active hook that is new to the session, and return the hooks that are off in it.

    A tool-only hook can be held out only if the host tells the MCP server the session id (`tools_follow_session`).
    No hook is held out of a session that is not `comparable` with others. A caller that runs only one kind of
    hook, such as `decide`, names it as `offer`.
    """
    if not record.session:
        return frozenset()
    active = gate.active(offer) if offer else [hook for hook in gate.hooks if gate.is_active(hook.name)]
    recorded = _recorded_arms(record) if active else {}
    for hook in active:
        if hook.name not in recorded:
            follows_session = tools_follow_session or not hook.needs_tools
            if "compact" in hook.offers:  # other agents read the size from a file, which all sessions share
                follows_session = host in ("", *SIZE_BY_SESSION)
            share = gate.holdout(hook.name) if comparable and follows_session else 0
            record.add_active(
                hook.name, host, draw_arm(hook.name, record.session, share) if share else "", share
            )
    return held_out(gate, record)


def _recorded_arms(record: UsageRecord) -> dict[str, str]:
    return {line["hook"]: line["arm"] for line in reversed(record.read()) if line["event"] == "active"}
