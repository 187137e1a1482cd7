"""Running a trial's simulation over the sessions' samples, against what each agent would do today."""

from agent_hooks.base.errors import InputError
from agent_hooks.compaction.baseline import Baseline
from agent_hooks.evaluate.replay.outcomes import describe_fault
from agent_hooks.evaluate.replay.report import HookReport, TrialRun
from agent_hooks.evaluate.replay.saving import sum_saving
from agent_hooks.gate.receipts import read_receipts
from agent_hooks.runtime import Runtime

_NO_BASELINE = "sessions with the hook on, in an agent whose own size is not known"


def add_saving(runtime: Runtime, name: str, run: TrialRun, result: HookReport) -> None:
    """If the trial is a simulation, put its saving and its verdict in the result."""
    if run.trial.simulate is None:
        return
    earlier = read_receipts(name, runtime.gate.scope(name))
    baseline = Baseline(runtime.repo, run.outcome.samples, earlier[0].largest_prompts if earlier else {})
    samples = [(sample, size) for sample in run.outcome.samples if (size := baseline.of(sample))]
    if left_out := len(run.outcome.samples) - len(samples):
        result.skipped[_NO_BASELINE] = left_out
    try:
        result.saving = sum_saving(run.trial.simulate(runtime, samples))
    except InputError:
        raise
    except Exception as error:
        result.faults.append(describe_fault("its simulation", error))
        result.doubt = "its simulation failed"
        return
    result.saving.largest_prompts = baseline.largest_prompts
    result.verdict, result.basis = result.saving.verdict, {"user": len(samples), "bundled": 0}
