"""The rule: patterns decide, and a classifier gets the last word on permanent errors."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agent_hooks.base.waits import forbids_retry
from agent_hooks.plugin import Decision, Failure, Runtime
from triage.rule.kinds import KINDS
from triage.rule.own_patterns import own_patterns
from triage.rule.parsing import ParsedError, parse
from triage.rule.patterns import Pattern, built_in
from triage.rule.waits import named_wait

CLASSIFIER = "triage-classifier"
QUOTA_WAIT = 3600.0
"""A wait of this many seconds is a spent quota, by the definition of the kinds."""

Classifier = Callable[[ParsedError, Decision], Decision | None]
"""Is given the patterns' decision, and returns its own, or None if it has no usable answer."""


def decide(runtime: Runtime, failure: Failure, classifier: Classifier | None = None) -> Decision:
    """The rule under the user's settings. The live hook, the trials and the command all decide through here."""
    patterns = (*own_patterns(runtime.settings("triage")), *built_in())
    return apply_rule(failure, patterns, classifier, runtime.settings(CLASSIFIER)["min_confidence"])


def apply_rule(
    failure: Failure, patterns: Sequence[Pattern], classifier: Classifier | None, min_confidence: float
) -> Decision:
    parsed = parse(failure)
    decision = _by_patterns(parsed, patterns)
    wait = named_wait(failure.headers, parsed.words)
    if wait is not None and wait >= QUOTA_WAIT and decision.action == "retry":
        decision = Decision(action="end", kind="quota", decided_by="pattern", rule="long-wait")

    if classifier and decision.action == "end" and not _about_sign_in(parsed, patterns):
        opinion = classifier(parsed, decision)
        if opinion and (opinion.confidence or 0) >= min_confidence:
            decision = opinion
    if decision.action == "retry" and forbids_retry(failure.headers):
        decision = Decision(action="end", decided_by="pattern", rule="server-forbids-retry")
    return replace(decision, retry_after=wait)


def _by_patterns(parsed: ParsedError, patterns: Sequence[Pattern]) -> Decision:
    """The first pattern that fits decides. An error that none knows is permanent."""
    for pattern in patterns:
        if pattern.fits(parsed):
            action = KINDS[pattern.kind].action
            return Decision(action=action, kind=pattern.kind, decided_by="pattern", rule=pattern.name)
    return Decision(action="end")


def _about_sign_in(parsed: ParsedError, patterns: Sequence[Pattern]) -> bool:
    """Even if another kind decided first: such errors may quote a key."""
    return any(pattern.fits(parsed) for pattern in patterns if pattern.kind == "auth")
