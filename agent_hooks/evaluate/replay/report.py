"""The report of a run. `replay-eval --json` prints it, and the scorecard and the page are views of it."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec import Struct, field, structs, to_builtins

from agent_hooks.evaluate.replay.bill import Bill
from agent_hooks.evaluate.replay.outcomes import Outcome, describe_fault
from agent_hooks.evaluate.replay.saving import Saving
from agent_hooks.evaluate.replay.scoring import (
    Control,
    Lead,
    Score,
    Verdict,
    best_control,
    control_scores,
    controls_ahead,
    score,
    verdict,
)
from agent_hooks.evaluate.replay.steps import Steps
from agent_hooks.evaluate.replay.token_sizes import TokenSizes
from agent_hooks.evaluate.replay.worth import Worth, worth
from agent_hooks.judges import JudgeUsage
from agent_hooks.plugin import Experiment, Hook
from agent_hooks.runtime import Runtime
from agent_hooks.trial import Bar, Case, Table, Trial

FORMAT = 1

Source = Literal["sessions", "commits", "questions"]


T = TypeVar("T")


class TrialRun(NamedTuple):
    """A trial, its hook or experiment, and all that it yielded."""

    item: Hook | Experiment
    trial: Trial
    outcome: Outcome
    source: Source


class Searches(Struct):
    """Counts of the agent's own searches."""

    total: int = 0
    capped: int = 0
    capped_empty: int = 0
    garbled: int = 0


class CorpusReport(Struct, kw_only=True):
    source: Literal["sessions", "commits"] = "sessions"
    sessions: int = 0
    """In a preview, the commits that stood in."""
    sessions_found: int = 0
    tool_calls: int = 0
    skipped: dict[str, int] = {}
    problems: list[str] = []
    searches: Searches
    steps: Steps = field(default_factory=Steps)
    shallow: bool = False
    """The clone lacks older history."""


class ScoreWithControls(Score, kw_only=True):
    """A score, beside those of the cheap alternatives."""

    best_control: Control
    controls: dict[str, float]


class HookReport(ScoreWithControls, kw_only=True):
    verdict: Verdict
    bar: Bar
    summary: str
    case: str
    cases_name: str
    baseline_name: str
    experiment: bool
    source: Source
    judge: str
    basis: dict[str, int]
    skipped: dict[str, int]
    apart: dict[str, Score]
    tables: list[Table]
    faults: list[str]
    kinds: dict[str, ScoreWithControls] = {}
    """Each kind of case alone, if the trial names kinds."""
    worth: Worth | None = None
    """None for a hook that puts no text before the model, or with no steps to measure by."""
    rival: Control
    """The best of the baseline and the controls that were tried on the same cases."""
    saving: Saving | None = None
    """For a trial that simulates costs. It has no cases, so this alone gives its verdict."""
    controls_ahead: list[Lead] = []
    effect: str = ""
    """What the hook changes in the user's own agent, if its trial says."""
    advice: str = ""
    """What the user could do to help a hook that did not pass."""
    outside: bool = False
    """It is a text or a command that the user named, and not a plugin."""
    file: str = ""
    """The name of the file that `--context-file` gave, if that is what was scored."""
    on: bool | None = None
    """Whether the hook runs inside agents after this run. None if it is no hook, or if repositories are pooled."""
    optional: bool = False
    """It is an optional hook that the user did not ask for, and it did not pass."""
    doubt: str = ""
    """Why the score cannot be trusted, if it cannot."""
    receipt: bool = False
    """Whether this run left a receipt."""
    gate: str = ""
    """Whether the hook can now run, and the next command."""
    command: str = ""
    """The command that turns the hook on, if it passed and is off."""
    changes: list[Case] = []
    """The fixes and breaks. They quote prompts, so only the page shows them."""
    logs: dict[str, str] = {}

    @property
    def passed(self) -> bool:
        return self.verdict == "pass" and not self.doubt

    @property
    def opens_gate(self) -> bool:
        """Whether this result allows the hook to be enabled."""
        return self.passed and self.source == "sessions" and not (self.experiment or self.outside)


class Report(Struct, kw_only=True):
    format: int = FORMAT
    repository: str
    """Empty when several are pooled."""
    corpus: CorpusReport
    bill: Bill = field(default_factory=Bill)
    hooks: dict[str, HookReport]
    judge: JudgeUsage | None = None
    repositories: list["Report"] = []


def hook_report(runtime: Runtime, run: TrialRun, judge: str, finds: int, sizes: TokenSizes) -> HookReport:
    item, trial, outcome, source = run
    tally = outcome.tally()
    faults = list(outcome.faults)

    def detail(what: str, make: Callable[[], T], otherwise: T) -> T:
        """The verdict does not depend on this part, so if the trial raises, the report goes without it."""
        try:
            return make()
        except Exception as error:
            faults.append(describe_fault(what, error))
            return otherwise

    known, tables, advice, effect = trial.known_controls, trial.tables, trial.advice, trial.effect
    measured: dict[str, float] = (
        detail("its controls", lambda: dict(known(runtime, tally)), {}) if known else {}
    )
    result = _compare(tally.cases, trial, measured)
    account = worth(outcome.accounts, finds, sizes)
    ahead = controls_ahead(tally.cases, trial.control_settings)
    final = "fail" if ahead or (account and account.fails) else verdict(result, trial.bar)
    bundled = sum(case.bundled for case in tally.cases)
    kinds = sorted({case.kind for case in tally.cases} - {""})
    reasons = sorted({case.apart for case in tally.apart})
    return HookReport(
        **structs.asdict(result),
        verdict=final,
        bar=trial.bar,
        summary=item.summary,
        case=trial.case,
        cases_name=trial.cases_name,
        baseline_name=trial.baseline,
        experiment=isinstance(item, Experiment),
        source=source,
        judge=judge,
        basis={"user": result.cases - bundled, "bundled": bundled},
        skipped=dict(tally.skipped.most_common()),
        apart={reason: score([case for case in tally.apart if case.apart == reason]) for reason in reasons},
        kinds={
            kind: _compare([case for case in tally.cases if case.kind == kind], trial, {}) for kind in kinds
        },
        worth=account,
        rival=best_control(control_scores(tally.cases), Control(trial.baseline, result.baseline)),
        controls_ahead=ahead,
        effect=detail("its effect", lambda: effect(runtime, tally), "") if effect else "",
        tables=detail("its tables", lambda: list(tables(tally)), []) if tables and outcome.cases else [],
        advice=detail("its advice", lambda: advice(runtime), "") if advice and final != "pass" else "",
        faults=faults,
        doubt=outcome.doubt,
        changes=[case for case in tally.cases if case.hook != case.baseline],
        logs=outcome.logs,
    )


def _compare(cases: Sequence[Case], trial: Trial, known_controls: dict[str, float]) -> ScoreWithControls:
    result = score(cases)
    controls = control_scores(cases) | {name: round(float(each), 2) for name, each in known_controls.items()}
    # A control that was measured on other cases cannot be ranked against the baseline, so it is always shown.
    best = best_control(controls, None if known_controls else Control(trial.baseline, result.baseline))
    return ScoreWithControls(**structs.asdict(result), best_control=best, controls=controls)


def pooled_corpus(corpora: Sequence[CorpusReport]) -> CorpusReport:
    searches = zip(*(structs.astuple(corpus.searches) for corpus in corpora), strict=True)
    return CorpusReport(
        sessions=sum(corpus.sessions for corpus in corpora),
        sessions_found=sum(corpus.sessions_found for corpus in corpora),
        tool_calls=sum(corpus.tool_calls for corpus in corpora),
        skipped=dict(sum((Counter(corpus.skipped) for corpus in corpora), Counter())),
        problems=[problem for corpus in corpora for problem in corpus.problems],
        searches=Searches(*map(sum, searches)),
        shallow=any(corpus.shallow for corpus in corpora),
    )


def as_json(report: Report) -> dict[str, Any]:
    """The report as JSON data, without the text of prompts."""
    hooks = {name: structs.replace(hook, changes=[], logs={}) for name, hook in report.hooks.items()}
    document: dict[str, Any] = to_builtins(structs.replace(report, hooks=hooks, repositories=[]))
    for hook in document["hooks"].values():
        del hook["changes"], hook["logs"]
    document["repositories"] = [as_json(each) for each in report.repositories]
    return document
