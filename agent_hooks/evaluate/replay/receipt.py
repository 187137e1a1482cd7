"""Turning a trial's result into a receipt, and into a sentence on what to do next."""

import logging
from datetime import UTC, datetime

from agent_hooks.evaluate.replay.report import HookReport
from agent_hooks.evaluate.replay.scoring import MIN_CASES
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import Receipt, save_receipt


def record_result(gate: Gate, name: str, result: HookReport) -> None:
    """Leave a receipt if this kind of run may open the gate, and put the user's next step in `result.gate`."""
    if result.outside:
        doubt = f"{result.doubt.capitalize()}. " if result.doubt else ""
        result.gate = f"{doubt}This measures only pointing at code, not what else a text may teach."
    elif result.doubt:
        result.gate = f"No receipt: {result.doubt}."
    elif result.experiment:
        result.gate = "An experiment cannot be enabled."
    elif result.source == "questions":
        result.gate = "Labelled questions leave no receipt: only sessions do."
    elif result.source == "commits" and gate.status(name).passed:
        result.gate = "A preview leaves no receipt, so the last one stands: it is a pass."
    elif result.source == "commits":
        result.gate = (
            f"Next: run `replay-eval` again once your sessions give {MIN_CASES} cases, "
            f"or switch it on unproven with `agent-hooks enable {name} --force`."
        )
    elif gate.repo.folder and gate.scope(name):
        result.gate = "No receipt: only a score of the whole repository leaves one."
    else:
        result.gate = _leave_receipt(gate, name, result)


def _leave_receipt(gate: Gate, name: str, result: HookReport) -> str:
    try:
        result.receipt = save_receipt(_receipt(gate, name, result), gate.scope(name))
    except OSError as error:
        cause = f"{error.filename} cannot be written ({error.strerror})"
        logging.getLogger("agent_hooks").warning("%s got no receipt: %s", name, cause)
        return f"No receipt: {cause}."
    return _next_step(gate, name, result)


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
        score=result.score,
        version=gate.catalog[name].version,
        time=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _next_step(gate: Gate, name: str, result: HookReport) -> str:
    status = gate.status(name)
    if not result.receipt:
        return "The earlier verdict still holds."
    judge = gate.judge(name)
    if judge != Gate(gate.repo, catalog=gate.catalog).judge(name):
        step = f' Next: set judge = "{judge}" under [{name}], and enable it.' if status.passed else ""
        return f"The receipt is for this judge, and not the one in your config.{step}"
    if status.passed:
        return "It is on." if status.enabled else f"Next: `agent-hooks enable {name}`."
    if status.active:
        return f"It runs only because it was forced. Next: `agent-hooks disable {name}`."
    if result.verdict == "fail":
        return "It stays off."
    return "Next: run `replay-eval` again after more sessions."
