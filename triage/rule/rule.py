"""The rule: patterns decide, and a classifier gets the last word on permanent errors."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agent_hooks.base.waits import forbids_retry, invites_retry
from agent_hooks.plugin import Decision, Failure, Runtime
from triage.rule.kinds import KINDS
from triage.rule.own_patterns import own_patterns
from triage.rule.parsing import ParsedError, parse
from triage.rule.patterns import Pattern, built_in, mentions
from triage.rule.waits import named_wait

CLASSIFIER = "triage-classifier"
QUOTA_WAIT = 3600.0
"""A wait of this many seconds is a spent quota, by the definition of the kinds."""
SHORT_WAIT = 120.0
"""A quota that is back within this many seconds is a rate limit."""
_REFUSALS = (401, 402, 403)
_OUTAGES = (408, 502, 503, 504, *range(520, 531))
_EXACT_STAGES = ("own", "lookalike", "code")
"""Patterns of these stages count whatever the status says."""

Classifier = Callable[[ParsedError, Decision], Decision | None]
"""Takes the patterns' decision, and returns its own, or None if it has no usable answer."""


def decide(runtime: Runtime, failure: Failure, classifier: Classifier | None = None) -> Decision:
    """Apply the rule with the user's settings. The live hook, the trials and the command all call this."""
    patterns = (*own_patterns(runtime.settings("triage")), *built_in())
    return apply_rule(failure, patterns, classifier, runtime.settings(CLASSIFIER)["min_confidence"])


def apply_rule(
    failure: Failure, patterns: Sequence[Pattern], classifier: Classifier | None, min_confidence: float
) -> Decision:
    parsed = parse(failure)
    wait = named_wait(failure.headers, parsed.words)
    pattern = next((each for each in patterns if each.fits(parsed) and not _outranked(each, parsed)), None)
    decision = _decision_of(pattern, parsed, failure, wait) if pattern else Decision(action="end")

    if classifier and decision.action == "end" and not _about_sign_in(parsed, patterns):
        opinion = classifier(parsed, decision)
        if opinion and (opinion.confidence or 0) >= min_confidence:
            # The classifier can prevent a stop, and never cause one.
            decision = replace(opinion, stop_retries=decision.stop_retries and opinion.action == "end")
    if decision.action == "retry" and forbids_retry(failure.headers):
        decision = Decision(action="end", decided_by="pattern", rule="server-forbids-retry")
    return replace(decision, retry_after=wait)


def _outranked(pattern: Pattern, parsed: ParsedError) -> bool:
    """Whether the status is better evidence than the words that the pattern found."""
    if pattern.stage in _EXACT_STAGES:
        return False
    if parsed.status in _REFUSALS:
        return pattern.kind in ("network", "server_error")
    if KINDS[pattern.kind].action != "end":
        return False
    if parsed.status == 429:
        return pattern.kind != "quota" and not pattern.lasting
    # A gateway may report the provider's refusal as an outage of its own, and then quotes the status.
    is_outage = parsed.status in _OUTAGES and all(each in _OUTAGES or each >= 500 for each in parsed.statuses)
    return is_outage and (not pattern.lasting or mentions(parsed, "passing"))


def _decision_of(pattern: Pattern, parsed: ParsedError, failure: Failure, wait: float | None) -> Decision:
    """The pattern's decision, corrected by the wait that the error names."""
    action = KINDS[pattern.kind].action
    if action == "retry" and wait is not None and wait >= QUOTA_WAIT:
        stop = _is_sure_to_last(pattern, parsed, failure, wait)
        return Decision(action="end", kind="quota", decided_by="pattern", rule="long-wait", stop_retries=stop)
    if pattern.kind == "quota" and pattern.stage not in ("own", "lookalike"):
        # Some proxies add Retry-After to every 429, so against spent credit only the text counts.
        stated = named_wait({}, parsed.words) if pattern.lasting else wait
        if stated is not None and stated <= SHORT_WAIT:
            return Decision(action="retry", kind="rate_limit", decided_by="pattern", rule="short-wait")
    return Decision(
        action=action,
        kind=pattern.kind,
        decided_by="pattern",
        rule=pattern.name,
        stop_retries=action == "end" and _is_sure_to_last(pattern, parsed, failure, wait),
        retry_for=pattern.retry_for,
    )


def _is_sure_to_last(pattern: Pattern, parsed: ParsedError, failure: Failure, wait: float | None) -> bool:
    """A wrong stop loses a turn that the agent would have saved, so any sign of a passing fault prevents it."""
    if parsed.status == 401 or invites_retry(failure.headers):  # on a 401, agents refresh their login
        return False
    if wait is not None:
        return wait >= QUOTA_WAIT
    if parsed.status in _OUTAGES and pattern.kind != "quota" and pattern.stage != "own":
        return False
    return pattern.lasting and not mentions(parsed, "passing") and not mentions(parsed, "incidental")


def _about_sign_in(parsed: ParsedError, patterns: Sequence[Pattern]) -> bool:
    """Such errors may quote a key, so they count even if a pattern of another kind decided."""
    return any(pattern.fits(parsed) for pattern in patterns if pattern.kind == "auth")
