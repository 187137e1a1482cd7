"""A run of `replay-eval`: read the sessions, run each trial, rule on it and report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agent_hooks._base.dirs import cache_dir
from agent_hooks._base.errors import InputError
from agent_hooks._gate.gate import Gate
from agent_hooks._judge import Judges
from agent_hooks._plugins import load_scored
from agent_hooks._replay.outcomes import Outcome, collect
from agent_hooks._replay.preview import DEFAULT_COMMITS, commit_sessions
from agent_hooks._replay.report import CorpusReport, Report, Searches, Source, hook_report, pooled_corpus
from agent_hooks._replay.ruling import rule
from agent_hooks._replay.scoring import MIN_CASES
from agent_hooks._replay.trials import Pending, Runner, judge_label, pending_commits, pending_in
from agent_hooks._runtime import Runtime
from agent_hooks.plugin import Hook, Trial
from replay_corpus import CorpusError, read_corpus


@dataclass(frozen=True, kw_only=True)
class Request:
    names: Sequence[str]
    """The hooks and experiments to score."""
    logs: Sequence[Path] = ()
    since: datetime | None = None
    commits: int | None = None
    """Preview on this many commits, whatever sessions there are."""
    questions: Path | None = None


class _Scored(NamedTuple):
    trial: Trial
    outcome: Outcome
    source: Source


@dataclass(frozen=True)
class Harness:
    request: Request
    runner: Runner
    judges: Judges
    leaves_receipts: bool = True

    def replay(self, gate: Gate) -> Report:
        """Score one repository. A trial that its sessions give too few cases is previewed on its commits."""
        runtime = Runtime(gate, judges=self.judges)
        if self.request.questions:
            scored = self._score_questions(runtime, self.request.questions)
            return self._report(runtime, CorpusReport(searches=Searches()), scored)
        corpus, sessions = self._read(gate, only_own=False)
        scored = {}
        for name in self.request.names:
            scored[name] = self._score_other(runtime, name, self._score(runtime, name, sessions, "sessions"))
            if commits := self._stand_ins(gate, scored[name]):
                scored[name] = self._score(runtime, name, commits, "commits")
                corpus.source, corpus.sessions = "commits", len(commits)
        return self._report(runtime, corpus, scored)

    def replay_all(self, gates: Sequence[Gate]) -> Report:
        """Score several repositories, each alone and all pooled. A user-wide hook is ruled on the pool."""
        pooled: dict[str, _Scored] = {}
        reports = []
        for gate in gates:
            runtime = Runtime(gate, judges=self.judges)
            corpus, sessions = self._read(gate, only_own=True)
            scored = {name: self._score(runtime, name, sessions, "sessions") for name in self.request.names}
            for name, each in scored.items():
                pooled.setdefault(name, each._replace(outcome=Outcome())).outcome.add(each.outcome)
            own = {
                name: self._score_other(runtime, name, each)
                for name, each in scored.items()
                if not gate.catalog[name].user_wide
            }
            reports.append(self._report(runtime, corpus, own))
        runtime = Runtime(gates[0], judges=self.judges)
        pooled = {name: self._score_other(runtime, name, each) for name, each in pooled.items()}
        report = self._report(runtime, pooled_corpus([each.corpus for each in reports]), pooled, pool=True)
        report.repository, report.repositories = "", reports
        return report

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
            searches=Searches(*map(sum, zip(*counts, strict=True))),
        )
        return report, pending_in(corpus)

    def _stand_ins(self, gate: Gate, scored: _Scored) -> list[Pending]:
        """The commits to preview a trial on, if it is to be previewed."""
        if self.request.logs or not scored.trial.previews or len(scored.outcome.tally().cases) >= MIN_CASES:
            return []
        return pending_commits(
            commit_sessions(gate.repo, self.request.commits or DEFAULT_COMMITS, self.request.since)
        )

    def _score(self, runtime: Runtime, name: str, sessions: Sequence[Pending], source: Source) -> _Scored:
        trial = load_scored(runtime._gate.catalog[name]).trial
        failures = self.judges.usage.failures
        outcome = self.runner.run(runtime, name, trial, sessions)
        outcome.judge_failures += self.judges.usage.failures - failures
        return _Scored(trial, outcome, source)

    def _score_other(self, runtime: Runtime, name: str, scored: _Scored) -> _Scored:
        """Add the cases that come from no session."""
        if scored.trial.score_other is None:
            return scored
        failures = self.judges.usage.failures
        self.runner.on_progress(name, 0, 1)
        scored.outcome.add(collect(partial(scored.trial.score_other, runtime)))
        self.runner.on_progress(name, 1, 1)
        scored.outcome.judge_failures += self.judges.usage.failures - failures
        return scored

    def _score_questions(self, runtime: Runtime, file: Path) -> dict[str, _Scored]:
        scored = {}
        for name in self.request.names:
            item = load_scored(runtime._gate.catalog[name])
            if isinstance(item, Hook) and item.question_trial:
                empty = _Scored(item.question_trial(file), Outcome(), "questions")
                scored[name] = self._score_other(runtime, name, empty)
        if not scored:
            raise InputError(f"--questions cannot score {', '.join(self.request.names)}")
        return scored

    def _report(
        self, runtime: Runtime, corpus: CorpusReport, scored: dict[str, _Scored], *, pool: bool = False
    ) -> Report:
        gate = runtime._gate
        hooks = {}
        for name, each in scored.items():
            judge = judge_label(runtime, name, each.trial)
            hooks[name] = hook_report(
                load_scored(gate.catalog[name]), each.trial, each.outcome, each.source, judge
            )
            if self.leaves_receipts and (not pool or gate.catalog[name].user_wide):
                rule(gate, name, hooks[name])
        return Report(repository=str(gate.repo.root), corpus=corpus, hooks=hooks)

    def rehearsal(self, judges: Judges, names: Sequence[str]) -> "Harness":
        """The same run with other judges and no receipts, to see what it would ask."""
        return replace(self, request=replace(self.request, names=names), judges=judges, leaves_receipts=False)
