"""The rule under the user's settings. The live hook, the trials and the command all decide through here."""

from agent_hooks.plugin import Decision, Failure, Runtime
from triage.rule import rule
from triage.rule.own_patterns import own_patterns
from triage.rule.patterns import built_in
from triage.rule.rule import Classifier

CLASSIFIER = "triage-classifier"


def decide(runtime: Runtime, failure: Failure, classifier: Classifier | None = None) -> Decision:
    patterns = (*own_patterns(runtime.settings("triage")), *built_in())
    return rule.decide(failure, patterns, classifier, runtime.settings(CLASSIFIER)["min_confidence"])
