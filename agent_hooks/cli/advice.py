"""What `status`, `doctor`, `enable` and `setup` tell the user to do about a hook."""

from agent_hooks.base.terminal import one_line
from agent_hooks.cli.compaction import WARNING, sets_size
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import RULES, Receipt
from agent_hooks.gate.sharing import shared_result
from agent_hooks.gate.states import State, repo_option
from agent_hooks.plugin_loader import load_hook
from agent_hooks.runtime import Runtime
from agent_hooks.simulation import CAVEAT


def next_step(gate: Gate, name: str) -> str:
    """The step for the hook's state, unless the team's result or a new trial would serve the user better."""
    status, where = gate.status(name), repo_option(gate.repo)
    if status.state in (State.WORSE, State.NO_EFFECT):
        return status.next_step
    if acceptable_result(gate, name):
        return f"Your team shared a passing result. Run `agent-hooks setup{where}` to see it and accept it."
    if status.trial_state in (State.READY, State.FAILED) and (reason := why_score_again(gate, name)):
        return f"{reason}. Run `replay-eval --hook {name}{where}` again."
    if status.state is State.TOO_FEW:
        return f"{status.next_step} To try it unproven: `agent-hooks enable {name} --force{where}`."
    return status.next_step


def why_score_again(gate: Gate, name: str) -> str:
    """Why a new trial might disagree with the hook's receipt, or "". The receipt counts until then."""
    from agent_hooks.evaluate.replay.trials import judge_label

    hook, receipt = gate.catalog[name], gate.status(name).receipt
    if receipt is None or receipt.accepted:
        return ""
    if receipt.version != hook.version:
        return f"It was scored with version {receipt.version}, and this is {hook.version}"
    if receipt.rules < RULES:
        return "It was scored under the gate's earlier rules"
    judge = judge_label(Runtime(gate), name, load_hook(hook).trial)
    if gate.judge(name) == "local" and judge != receipt.judge:
        return f"It was scored with the judge {receipt.judge}, which is now {judge}"
    return ""


def acceptable_result(gate: Gate, name: str) -> Receipt | None:
    """The team's result, if it is for the present settings and the user's own sessions have given no verdict."""
    undecided = gate.status(name).trial_state not in (State.READY, State.FAILED)
    if (
        undecided
        and "compact" not in gate.catalog[name].offers
        and (result := shared_result(gate, name))
        and result.covers(*gate.terms(name))
    ):
        return result
    return None


def warning_for(gate: Gate, name: str) -> str:
    """What the user must be told before the hook is turned on, or ""."""
    return WARNING if sets_size(gate, name) else load_hook(gate.catalog[name]).warning


def describe_receipt(receipt: Receipt) -> str:
    """The trial's result in one line."""
    if receipt.tokens:
        saving = f"a cautious saving of {receipt.score:.1f}% at {receipt.tokens:,} tokens"
        where = f"on {receipt.basis['user']:,} of your sessions ({one_line(receipt.time[:10])})"
        return f"{saving if receipt.score > 0 else 'no saving'}, {where}. {CAVEAT}"
    whose = "a colleague's" if receipt.accepted else "your"
    counts = {f"of {whose} cases": receipt.basis["user"], "bundled cases": receipt.basis["bundled"]}
    cases = " and ".join(f"{count:,} {label}" for label, count in counts.items() if count)
    judge = f", judge {receipt.judge}" if receipt.judge else ""
    return one_line(
        f"{receipt.score:.1f}% right against its baseline's {receipt.baseline:.1f}%, "
        f"on {cases or 'no cases'} ({receipt.time[:10]}{judge})",
        200,
    )
