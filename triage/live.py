"""Triage inside an agent. If the classifier or the journal fails, the agent still gets a decision."""

from collections.abc import Iterator
from functools import partial

from agent_hooks import InputError
from agent_hooks.base.faults import log_fault
from agent_hooks.plugin import Decision, Failure, Runtime
from triage import journal
from triage.rule import rule as decider
from triage.rule.own_patterns import own_patterns
from triage.rule.parsing import ParsedError
from triage.rule.rule import CLASSIFIER


def decide(runtime: Runtime, failure: Failure) -> Decision:
    def classify(parsed: ParsedError, decided: Decision) -> Decision | None:
        try:
            if not runtime.is_active(CLASSIFIER):
                return None
            from triage.classifier.classifier import classifier_for

            return classifier_for(runtime, partial(log_fault, CLASSIFIER))(parsed, decided)
        except Exception as error:  # such as a missing key
            log_fault(CLASSIFIER, error)
            return None

    decision = decider.decide(runtime, failure, classify)
    try:
        journal.write(runtime.state_dir, failure, decision)
    except OSError as error:
        log_fault("triage's journal", error)
    return decision


def follow_up(runtime: Runtime, failure: Failure, decision: Decision, succeeded: bool) -> None:
    journal.write(runtime.state_dir, failure, decision, succeeded)


def diagnose(runtime: Runtime) -> Iterator[str]:
    try:
        own_patterns(runtime.settings("triage"))
        journal.entries(runtime.state_dir)
    except InputError as error:
        yield str(error)


def diagnose_classifier(runtime: Runtime) -> Iterator[str]:
    if not runtime.is_active(CLASSIFIER):
        return
    if not runtime.is_active("triage"):
        yield f"{CLASSIFIER} is never asked while triage is off: run `agent-hooks enable triage`"
    try:
        runtime.judge(CLASSIFIER)
    except InputError as error:
        yield str(error)
