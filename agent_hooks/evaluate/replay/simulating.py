"""Running a trial's simulation over the sessions' samples, against what each agent would do today."""

from agent_hooks.base.errors import InputError
from agent_hooks.compaction.in_force import Baseline
from agent_hooks.evaluate.replay.outcomes import describe_fault
from agent_hooks.evaluate.replay.report import HookReport, TrialRun
from agent_hooks.evaluate.replay.saving import sum_saving
from agent_hooks.runtime import Runtime

_NO_BASELINE = "sessions with the hook on, in an agent whose own size is not known"


def add_saving(runtime: Runtime, run: TrialRun, result: HookReport) -> None:
    """If the trial is a simulation, put its saving and its verdict in the result."""
    if run.trial.simulate is None:
        return
    baseline = Baseline(runtime.gate)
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
    result.verdict, result.basis = result.saving.verdict, {"user": len(samples), "bundled": 0}
