"""A run of `replay-eval`: read the sessions, run the trials, and give each a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from agent_hooks.base.dirs import cache_dir
from agent_hooks.base.errors import InputError
from agent_hooks.evaluate.replay.bill import Spending, token_sizes, total_bill
from agent_hooks.evaluate.replay.external_hooks import Outside
from agent_hooks.evaluate.replay.outcomes import Outcome, collect
from agent_hooks.evaluate.replay.preview import DEFAULT_COMMITS, commit_sessions
from agent_hooks.evaluate.replay.receipt import record_result
from agent_hooks.evaluate.replay.report import (
    CorpusReport,
    HookReport,
    Report,
    Searches,
    TrialRun,
    hook_report,
    pooled_corpus,
)
from agent_hooks.evaluate.replay.scorer import Subjects
from agent_hooks.evaluate.replay.scoring import MIN_CASES
from agent_hooks.evaluate.replay.simulating import add_saving
from agent_hooks.evaluate.replay.steps import sum_steps
from agent_hooks.evaluate.replay.trials import Pending, Runner, judge_label, pending_commits, pending_in
from agent_hooks.evaluate.replay.worth import worth
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.settings import ENABLED
from agent_hooks.judges import Judges
from agent_hooks.plugin import Hook
from agent_hooks.runtime import Runtime
from replay_corpus import CorpusError, read_corpus


@dataclass(frozen=True, kw_only=True)
class ReplayOptions:
    names: Sequence[str]
    """The hooks and experiments to score."""
    logs: Sequence[Path] = ()
    since: datetime | None = None
    commits: int | None = None
    """Preview on this many commits, whatever sessions there are."""
    questions: Path | None = None
    outside: Outside | None = None
    """What the name `outside` stands for."""
    named: bool = False
    """The user chose the names, so optional hooks are shown in full too."""
    leaves_receipts: bool = True
    by_size: bool = False
    """Also work out the account at other sizes of text, which takes longer."""


@dataclass(frozen=True)
class Harness:
    request: ReplayOptions
    runner: Runner
    judges: Judges
    scratch: Path

    def replay(self, gate: Gate) -> Report:
        """Score one repository. If its sessions give a trial too few cases, that trial gets a preview on commits."""
        runtime = Runtime(gate, judges=self.judges)
        if self.request.questions:
            runs = self._score_questions(runtime, self.request.questions)
            return self._report(runtime, CorpusReport(searches=Searches()), [], runs)
        corpus, spending, runs = self._score_sessions(runtime, only_own=False)
        for run in runs.values():
            self._add_other_cases(runtime, run)
        self._preview(runtime, corpus, spending, runs)
        return self._report(runtime, corpus, spending, runs)

    def replay_all(self, gates: Sequence[Gate]) -> Report:
        """Score several repositories, each alone and all pooled. A user-wide hook gets its receipt from the pool."""
        pooled: dict[str, TrialRun] = {}
        reports, all_spending = [], []
        for gate in gates:
            runtime = Runtime(gate, judges=self.judges)
            corpus, spending, runs = self._score_sessions(runtime, only_own=True)
            for name, run in runs.items():
                pooled.setdefault(name, run._replace(outcome=Outcome())).outcome.add(run.outcome)
            own = {name: run for name, run in runs.items() if not _is_user_wide(run)}
            for run in own.values():
                self._add_other_cases(runtime, run)
            reports.append(self._report(runtime, corpus, spending, own))
            all_spending += spending
        runtime = Runtime(gates[0], judges=self.judges)
        for run in pooled.values():
            self._add_other_cases(runtime, run)
        corpus = pooled_corpus([each.corpus for each in reports])
        report = self._report(runtime, corpus, all_spending, pooled, pool=True)
        report.repository, report.repositories = "", reports
        return report

    def dry_run(self, judges: Judges, names: Sequence[str]) -> "Harness":
        """The same run with other judges and no receipts, to see what it would ask."""
        return replace(self, request=replace(self.request, names=names, leaves_receipts=False), judges=judges)

    def _subjects(self, runtime: Runtime) -> Subjects:
        return Subjects(runtime.gate, self.scratch, self.request.outside, self.request.by_size)

    def _score_sessions(
        self, runtime: Runtime, *, only_own: bool
    ) -> tuple[CorpusReport, list[Spending], dict[str, TrialRun]]:
        subjects = self._subjects(runtime)
        items = {name: subjects.load(name) for name in self.request.names}
        corpus, sessions = self._read(runtime.gate, only_own=only_own)
        spending, outcomes = self.runner.run(runtime, subjects, self.request.names, sessions)
        return (
            corpus,
            spending,
            {name: TrialRun(item, item.trial, outcomes[name], "sessions") for name, item in items.items()},
        )

    def _read(self, gate: Gate, *, only_own: bool) -> tuple[CorpusReport, list[Pending]]:
        if self.request.commits:
            return CorpusReport(searches=Searches()), []
        try:
            corpus = read_corpus(
                gate.repo.root,
                self.request.logs,
                since=self.request.since,
                cache=cache_dir() / "corpus",
                executor=self.runner.pool,
                progress=partial(self.runner.on_progress, "reading logs"),
                only_own=only_own,
            )
        except CorpusError as error:
            raise InputError(str(error)) from None
        counts = ((each.searches, each.capped, each.capped_empty, each.garbled) for each in corpus.summaries)
        report = CorpusReport(
            sessions=len(corpus),
            sessions_found=len(corpus),
            tool_calls=corpus.tool_calls,
            skipped=dict(corpus.skipped.most_common()),
            problems=list(corpus.problems),
            shallow=bool(gate.repo.git_dir and (gate.repo.git_dir / "shallow").is_file()),
            searches=Searches(*map(sum, zip(*counts, strict=True))),
        )
        return report, pending_in(corpus)

    def _preview(
        self, runtime: Runtime, corpus: CorpusReport, spending: list[Spending], runs: dict[str, TrialRun]
    ) -> None:
        """Score again, on commits, each trial that allows it and has no verdict yet."""
        names = [name for name, run in runs.items() if run.trial.previews and _is_undecided(run, spending)]
        if self.request.logs or not names:
            return
        commits = commit_sessions(runtime.repo, self.request.commits or DEFAULT_COMMITS, self.request.since)
        if not commits:
            return
        corpus.source, corpus.sessions = "commits", len(commits)
        _, outcomes = self.runner.run(
            runtime, self._subjects(runtime), names, pending_commits(runtime.repo, commits)
        )
        for name, outcome in outcomes.items():
            outcome.accounts = runs[name].outcome.accounts
            runs[name] = runs[name]._replace(outcome=outcome, source="commits")

    def _add_other_cases(self, runtime: Runtime, run: TrialRun) -> None:
        """Add the cases that come from no session."""
        if run.trial.score_other is None:
            return
        failures = self.judges.usage.failures
        self.runner.on_progress(run.item.name, 0, 1)
        run.outcome.add(collect(partial(run.trial.score_other, runtime)))
        self.runner.on_progress(run.item.name, 1, 1)
        run.outcome.judge_failures += self.judges.usage.failures - failures

    def _score_questions(self, runtime: Runtime, file: Path) -> dict[str, TrialRun]:
        runs = {}
        for item in map(self._subjects(runtime).load, self.request.names):
            if isinstance(item, Hook) and item.question_trial:
                runs[item.name] = TrialRun(item, item.question_trial(file), Outcome(), "questions")
                self._add_other_cases(runtime, runs[item.name])
        if not runs:
            raise InputError(f"--questions cannot score {', '.join(self.request.names)}")
        return runs

    def _report(
        self,
        runtime: Runtime,
        corpus: CorpusReport,
        spending: list[Spending],
        runs: dict[str, TrialRun],
        *,
        pool: bool = False,
    ) -> Report:
        corpus.steps, sizes = sum_steps([each.steps for each in spending]), token_sizes(spending)
        hooks = {}
        for name, run in runs.items():
            judge = judge_label(runtime, name, run.trial)
            result = hooks[name] = hook_report(runtime, run, judge, corpus.steps.finds, sizes)
            add_saving(runtime, name, run, result)
            if self.request.outside and self._subjects(runtime).is_outside(name):
                result.outside, result.file = True, self.request.outside.file
            result.optional = self._is_unwanted_extra(runtime, run, result)
            if pool and not _is_user_wide(run):
                continue
            if self.request.leaves_receipts:
                record_result(runtime.gate, name, result)
            if not (result.outside or result.experiment):
                result.on = runtime.gate.status(name).active
        bill = total_bill(spending, own_prices=bool(runtime.gate.config.chosen["prices"]))
        return Report(repository=str(runtime.repo.root), corpus=corpus, bill=bill, hooks=hooks)

    def _is_unwanted_extra(self, runtime: Runtime, run: TrialRun, result: HookReport) -> bool:
        if self.request.named or result.passed or not (isinstance(run.item, Hook) and run.item.optional):
            return False
        name = run.item.name
        return not runtime.settings(name)[ENABLED.name] and runtime.gate.judge(name) == "local"


def _is_user_wide(run: TrialRun) -> bool:
    return isinstance(run.item, Hook) and run.item.user_wide


def _is_undecided(run: TrialRun, spending: list[Spending]) -> bool:
    if len(run.outcome.tally().cases) >= MIN_CASES:
        return False
    account = worth(run.outcome.accounts, sum(each.steps.finds for each in spending), token_sizes(spending))
    return not (account and account.fails)
