"""The trials: the bundled check rows, and the user's own errors that a retry or a shrink resolved."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from agent_hooks.base.terminal import one_line
from agent_hooks.plugin import Case, Failure, Runtime, Skip
from replay_corpus import Session
from replay_corpus.base.secrets import mask_secrets
from triage import journal
from triage.classifier.classifier import classifier_for
from triage.corpus import check_rows
from triage.rule.kinds import Action
from triage.rule.parsing import plain_text
from triage.rule.rule import decide
from triage.trial.own_errors import from_journal, from_session

_LABEL_CHARS = 160

Decider = Callable[[Runtime, Failure], Action]


@dataclass(frozen=True)
class DeciderTrial:
    baseline: Decider
    hook: Decider

    def score_session(self, runtime: Runtime, session: Session) -> Iterator[Case | Skip]:
        if not any(turn.errors for turn in session.turns):
            return
        for error in from_session(session, journal.entries(runtime.state_dir)):
            yield error if isinstance(error, Skip) else self._case(runtime, *error)

    def score_other(self, runtime: Runtime) -> Iterator[Case | Skip]:
        for row in check_rows():
            yield self._case(runtime, row.failure, row.action, family=row.family)
        for error in from_journal(journal.entries(runtime.state_dir)):
            yield error if isinstance(error, Skip) else self._case(runtime, *error)

    def _case(self, runtime: Runtime, failure: Failure, right: Action, family: str = "") -> Case:
        baseline, hook = self.baseline(runtime, failure), self.hook(runtime, failure)
        return Case(
            label=one_line(mask_secrets(plain_text(failure.message)), _LABEL_CHARS)
            or f"HTTP {failure.status}",
            baseline=baseline == right,
            hook=hook == right,
            group=family,
            bundled=bool(family),
            facts={"right": right, "baseline": baseline, "hook": hook},
        )


def by_status(runtime: Runtime, failure: Failure) -> Action:
    """What a client does that reads nothing but the status."""
    status = failure.status or 0
    return "shrink" if status == 413 else "retry" if status in (408, 409, 429) or status >= 500 else "end"


def by_patterns(runtime: Runtime, failure: Failure) -> Action:
    return decide(runtime, failure).action


def with_classifier(runtime: Runtime, failure: Failure) -> Action:
    return decide(runtime, failure, classifier_for(runtime)).action


PATTERNS = DeciderTrial(baseline=by_status, hook=by_patterns)
CLASSIFIER = DeciderTrial(baseline=by_patterns, hook=with_classifier)
