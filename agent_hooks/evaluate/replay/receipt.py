"""Turning a trial's result into a receipt, and into a sentence on what to do next."""

import logging
from datetime import UTC, datetime

from agent_hooks.base.errors import InputError, describe_error
from agent_hooks.base.transaction import one_at_a_time
from agent_hooks.compaction.apply import update_sizes
from agent_hooks.evaluate.replay.report import HookReport
from agent_hooks.evaluate.replay.scoring import MIN_CASES
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import Receipt, save_receipt
from agent_hooks.gate.states import State, repo_option


def record_result(gate: Gate, name: str, result: HookReport, *, must_save: bool = False) -> None:
    """Leave a receipt if this kind of run may open the gate, and put the user's next step in `result.gate`.

    A receipt that cannot be written gives a warning, or with `must_save` raises `OSError`.
    """
    if result.outside:
        result.gate = f"{result.doubt.capitalize()}." if result.doubt else ""
    elif result.doubt:
        result.gate = f"No receipt: {result.doubt}."
    elif result.experiment:
        result.gate = "An experiment cannot be enabled."
    elif result.source == "questions":
        result.gate = "Labelled questions do not count toward enabling a hook: only sessions do."
    elif result.source == "commits" and gate.status(name).passed:
        result.gate = "This is only a preview: it passed on your sessions, and that still holds."
    elif result.source == "commits":
        result.gate = (
            f"Next: run `replay-eval` again once your sessions give {MIN_CASES} cases, "
            f"or switch it on unproven with `agent-hooks enable {name} --force{repo_option(gate.repo)}`."
        )
    elif gate.repo.folder and gate.scope(name):
        result.gate = "No receipt: only a score of the whole repository leaves one."
    else:
        result.gate = _leave_receipt(gate, name, result, must_save)


def _leave_receipt(gate: Gate, name: str, result: HookReport, must_save: bool) -> str:
    try:
        result.receipt = save_receipt(_receipt(gate, name, result), gate.scope(name))
    except OSError as error:
        if must_save:
            raise
        cause = f"{error.filename} cannot be written ({error.strerror})"
        logging.getLogger("agent_hooks").warning("%s got no receipt: %s", name, cause)
        return f"No receipt: {cause}."
    changes = _follow_receipt(gate) if result.saving and not must_save else []
    return " ".join(filter(None, [_next_step(gate, name, result), *changes]))


def _follow_receipt(gate: Gate) -> list[str]:
    """Correct the size in the agents' settings, or put back what was there if the hook no longer passes."""
    try:
        with one_at_a_time():
            return update_sizes(gate)
    except (InputError, OSError) as error:
        logging.getLogger("agent_hooks").warning("%s", describe_error(error))
        return []


def _receipt(gate: Gate, name: str, result: HookReport) -> Receipt:
    settings, chosen = gate.terms(name)
    scope = gate.scope(name)
    return Receipt(
        hook=name,
        repository=str(scope.home) if scope else None,
        settings=settings,
        chosen=chosen,
        judge=result.judge,
        verdict=result.verdict,
        basis=result.basis,
        baseline=result.baseline,
        score=result.saving.cautious_percent if result.saving else result.score,
        tokens=result.saving.tokens if result.saving else 0,
        hosts=result.saving.hosts if result.saving else (),
        largest_prompts=result.saving.largest_prompts if result.saving else {},
        version=gate.catalog[name].version,
        time=datetime.now(UTC).isoformat(timespec="seconds"),
        revision=gate.catalog[name].revision,
    )


def _next_step(gate: Gate, name: str, result: HookReport) -> str:
    status = gate.status(name)
    if not result.receipt:
        return "The earlier verdict still holds."
    judge = gate.judge(name)
    if judge != Gate(gate.repo, catalog=gate.catalog).judge(name):
        step = f' Next: set judge = "{judge}" under [{name}], and enable it.' if status.passed else ""
        return f"The receipt is for this judge, and not the one in your config.{step}"
    if status.state is State.FORCED:
        return f"It runs only because it was forced. {status.next_step}"
    if status.state in (State.WORSE, State.NO_EFFECT):
        return f"It is off: {status.cause}. {status.next_step}".rstrip()
    if status.state is State.READY:
        result.command = status.command
    return "" if status.state is State.FAILED else status.next_step
