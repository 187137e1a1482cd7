"""The entry point: the hooks `triage`, `triage-classifier` and `triage-compaction`, and the `triage` command."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent_hooks.plugin import JUDGE, Bar, Hook, Setting, Trial, hookimpl, lazy

if TYPE_CHECKING:
    import typer

_CASE = "A failed model call whose right action is known. Did it get that action: retry, shrink or end?"
_ACTS = (
    "in a Python loop, in pi and opencode once installed, and in Claude Code, Codex, Gemini CLI and Copilot CLI "
    "only behind `agent-hooks run` or `gateway`"
)


@hookimpl
def hooks() -> Sequence[Hook]:
    patterns = Hook(
        name="triage",
        summary="Retries a failed model call, shrinks it, or ends a hopeless turn at once.",
        trial=Trial(
            case=_CASE,
            cases_name="errors",
            baseline="status code alone",
            score_session=lazy("triage.trial.trials:PATTERNS.score_session"),
            score_other=lazy("triage.trial.trials:PATTERNS.score_other"),
            tables=lazy("triage.trial.tables:tables_with_agents"),
            known_controls=lazy("triage.trial.agents:controls"),
            effect=lazy("triage.trial.agents:effect"),
        ),
        settings=(
            Setting(
                "patterns",
                [],
                "Your own patterns. Each has a name, a kind and a regular expression, `match`.",
                user_only=True,
            ),
            Setting("phrases", [], "Plain phrases to match. Each has a name, a kind and a `text`."),
        ),
        acts=_ACTS,
        user_wide=True,
        decide=lazy("triage.live:decide"),
        follow_up=lazy("triage.live:follow_up"),
        diagnose=lazy("triage.live:diagnose"),
    )
    classifier = Hook(
        name="triage-classifier",
        summary="Gives a classifier the last word on errors that triage's patterns call permanent.",
        trial=Trial(
            case=_CASE,
            cases_name="errors",
            baseline="patterns alone",
            bar=Bar(gain=0),
            score_session=lazy("triage.trial.trials:CLASSIFIER.score_session"),
            score_other=lazy("triage.trial.trials:CLASSIFIER.score_other"),
            tables=lazy("triage.trial.tables:tables"),
        ),
        settings=(JUDGE, Setting("min_confidence", 0.7, "An answer less sure than this is ignored.", 0, 1)),
        acts=f"only while triage is active too, and then {_ACTS}",
        user_wide=True,
        uses=("triage",),
        switch="classifier",
        optional=True,
        diagnose=lazy("triage.live:diagnose_classifier"),
    )
    compaction = Hook(
        name="triage-compaction",
        summary="Has your agent compact a long conversation before it gets expensive.",
        trial=Trial(
            case="A session's logged usage, priced again as if the agent had compacted at a lower size.",
            baseline="the size at which your agent compacts today",
            score_session=lazy("triage.compaction.trial:score_session"),
            simulate=lazy("triage.compaction.trial:simulate_sessions"),
        ),
        settings=(
            Setting(
                "tokens",
                0,
                "The prompt size at which to compact. 0 lets the trial choose.",
                0,
                2_000_000,
                user_only=True,
            ),
        ),
        acts="in Claude Code, Codex and Gemini CLI by their own setting, in pi and opencode once installed, "
        "and in a Python loop that asks `should_compact`",
        compact_at=lazy("triage.compaction.live:compact_at"),
    )
    return patterns, classifier, compaction


@hookimpl
def commands(app: "typer.Typer") -> None:
    from triage.command import triage

    app.command()(triage)
