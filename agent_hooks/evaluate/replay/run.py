"""Starting a replay: its workers, its progress bar, and the cost of a hosted judge."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from agent_hooks.base.caches import prune_caches
from agent_hooks.base.errors import InputError, Refusal
from agent_hooks.base.judge_spec import HTTP_JUDGES
from agent_hooks.base.progress import progress_bar
from agent_hooks.evaluate.replay.checkout import scratch_folder
from agent_hooks.evaluate.replay.harness import Harness, ReplayOptions
from agent_hooks.evaluate.replay.report import Report
from agent_hooks.evaluate.replay.trials import Runner
from agent_hooks.evaluate.replay.workers import worker_pool
from agent_hooks.gate.gate import Gate
from agent_hooks.judges import Judges, JudgeUsage


def run_replay(
    gates: Sequence[Gate],
    request: ReplayOptions,
    *,
    pooled: bool = False,
    jobs: int | None = None,
    max_cost: float | None = None,
    save_answers: Path | None = None,
) -> Report:
    """Score the one repository, or with `pooled` all of them."""

    def replay(harness: Harness) -> Report:
        return harness.replay_all(gates) if pooled else harness.replay(gates[0])

    if save_answers and not any(_judges_of(gates, name) - {"local"} for name in request.names):
        raise InputError(
            "--save-answers saves a hosted judge's answers, and this run has none: add --judge chat or jev"
        )
    judges = Judges(gates[0].config.table, in_trial=True, max_cost=max_cost)
    with (
        scratch_folder() as scratch,
        worker_pool(jobs) as pool,
        progress_bar() as on_progress,
    ):
        harness = Harness(request, Runner(pool, on_progress), judges, scratch)
        _estimate_cost(harness, gates, replay, max_cost)
        report = replay(harness)
    if late := judges.usage.late:
        print(
            f"The judge answered {late:,} of its calls later than the hook waits inside an agent. "
            "To use those answers there, raise `timeout` in the judge's table.",
            file=sys.stderr,
        )
    if save_answers:
        judges.save(save_answers)
    report.judge = judges.usage if judges.usage != JudgeUsage() else None
    prune_caches(gates[0].config.table("limits")["cache_mb"])
    return report


def _judges_of(gates: Sequence[Gate], name: str) -> set[str]:
    return {gate.judge(name) for gate in gates if name in gate.catalog}


def _estimate_cost(
    harness: Harness, gates: Sequence[Gate], replay: Callable[[Harness], Report], max_cost: float | None
) -> None:
    """Print what a hosted judge is likely to cost, from a dry run that sends nothing."""
    hosted = [name for name in harness.request.names if _judges_of(gates, name) & set(HTTP_JUDGES)]
    if not hosted:
        return
    judges = Judges(gates[0].config.table, in_trial=True, dry_run=True)
    replay(harness.dry_run(judges, hosted))
    usage, cost = judges.usage, f"likely ${judges.usage.cost:.4f}"
    if unpriced := judges.unpriced:
        spec = unpriced.spec
        cost = f"counted as free, since {spec.model} has no list price"
        if max_cost is not None and not unpriced.is_local:
            raise InputError(
                f"--max-cost needs the price of {spec.model}: set {spec.name}.price and {spec.name}.output_price"
            )
    print(
        f"Judge: about {usage.calls:,} calls and {usage.input_tokens:,} input tokens, {cost}. "
        "Cached answers need no call.",
        file=sys.stderr,
    )
    if max_cost is not None and usage.cost > max_cost:
        raise Refusal(
            f"the likely cost, ${usage.cost:.4f}, is over --max-cost {max_cost:g}: nothing was sent"
        )
