"""What `status`, `doctor`, `enable` and `setup` tell the user to do about a hook."""

from collections.abc import Iterator

from agent_hooks.base.terminal import one_line
from agent_hooks.evaluate.impact.verdicts import MEASURE_NAMES, read_worse
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import RULES, Receipt
from agent_hooks.gate.sharing import shared_result
from agent_hooks.plugin_loader import load_hook
from agent_hooks.runtime import Runtime


def problems(gate: Gate, name: str) -> Iterator[str]:
    """What is wrong with an enabled hook, each with its fix."""
    status = gate.status(name)
    if status.enabled and not status.active:
        yield f"{status.reason}, so it does not run. {next_step(gate, name)}"
    if status.active and (text := worse(gate, name)):
        yield text


def worse(gate: Gate, name: str) -> str:
    """What `impact` last found against the hook, or ""."""
    measures = ", ".join(MEASURE_NAMES[key] for key in read_worse(gate.repo).get(name, ()))
    return (
        measures and f"`impact` found sessions worse with it on, in {measures}: `agent-hooks disable {name}`."
    )


def next_step(gate: Gate, name: str) -> str:
    status, rerun = gate.status(name), f"`replay-eval --hook {name}`"
    if acceptable_result(gate, name):
        return "Your team shared a passing result: `agent-hooks setup` shows it, and lets you accept it."
    if status.receipt is None or (status.receipt.accepted and not status.enabled):
        return f"{rerun} scores it."
    if status.receipt.verdict == "insufficient":
        skip = "" if status.active else f", and `agent-hooks enable {name} --force` skips the trial"
        return f"{rerun} scores it after more sessions{skip}."
    if reason := outdated(gate, name):
        return f"{reason}: run {rerun} again."
    if status.enabled and not status.active:
        return f"`agent-hooks disable {name}`"
    return f"`agent-hooks enable {name}`" if status.passed and not status.enabled else ""


def outdated(gate: Gate, name: str) -> str:
    """Why a new trial might not agree with the hook's receipt, or "". The receipt still holds."""
    from agent_hooks.evaluate.replay.trials import judge_label

    hook, receipt = gate.catalog[name], gate.status(name).receipt
    if receipt is None or receipt.accepted:
        return ""
    if receipt.version != hook.version:
        return f"It was scored with version {receipt.version}, and this is {hook.version}"
    if receipt.rules < RULES:
        return "It was scored before the gate counted what a hook costs"
    judge = judge_label(Runtime(gate), name, load_hook(hook).trial)
    if gate.judge(name) == "local" and judge != receipt.judge:
        return f"It was scored with the judge {receipt.judge}, which is now {judge}"
    return ""


def acceptable_result(gate: Gate, name: str) -> Receipt | None:
    """The team's result, if it is for the present settings and the user's own sessions have given no verdict."""
    own, result = gate.status(name).receipt, shared_result(gate, name)
    if result and result.covers(*gate.terms(name)) and (own is None or own.verdict == "insufficient"):
        return result
    return None


def describe_receipt(receipt: Receipt) -> str:
    whose = "a colleague's" if receipt.accepted else "your"
    judge = f", judge {receipt.judge}" if receipt.judge else ""
    return one_line(
        f"{receipt.basis['user']:,} of {whose} cases and {receipt.basis['bundled']:,} bundled: "
        f"{receipt.baseline:.1f}% to {receipt.score:.1f}% on {receipt.time[:10]}{judge}",
        200,
    )
