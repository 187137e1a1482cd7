"""The plugin contract.

A plugin is a module, named by an `agent_hooks` entry point, with any of these functions,
each marked `@hookimpl`: `hooks()` returns its `Hook`s, `experiments()` its `Experiment`s, and `commands(app)` adds
commands to the Typer app of `agent-hooks`.

Keep that module light, and reach the rest through `lazy`: it is loaded while a user waits.
"""

import pkgutil
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pluggy

from agent_hooks._base.event import Event
from agent_hooks._gate.settings import JUDGE, Setting
from agent_hooks._runtime import Runtime

if TYPE_CHECKING:
    from replay_corpus import Session

__all__ = [
    "JUDGE",
    "Bar",
    "Case",
    "Decision",
    "Event",
    "Experiment",
    "Failure",
    "Hook",
    "Runtime",
    "Setting",
    "Skip",
    "Table",
    "Tally",
    "Tool",
    "Trial",
    "hookimpl",
    "lazy",
]

hookimpl = pluggy.HookimplMarker("agent_hooks")


def lazy(name: str) -> Callable[..., Any]:
    """The function that `module:function` names, imported when it is first called."""
    return lambda *args, **keywords: pkgutil.resolve_name(name)(*args, **keywords)


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A failed model call."""

    message: str
    """The response's body, or else the error's text."""
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    """With lower-case names."""
    types: Sequence[str] = ()
    """The class names of the exception, of its bases and of its causes, if there was one."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    """What to do about a failed model call."""

    action: Literal["retry", "shrink", "end"]
    kind: str = "unknown"
    decided_by: Literal["pattern", "classifier", "default"] = "default"
    rule: str = ""
    """The pattern's or the judge's name."""
    confidence: float | None = None
    retry_after: float | None = None
    """Seconds, if the server named a wait."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    """A read-only tool for the model."""

    name: str
    description: str
    schema: Mapping[str, Any]
    """The JSON Schema of its arguments."""
    call: Callable[..., str]
    """Takes those arguments by keyword. Raises `InputError` for bad ones."""


@dataclass(frozen=True, kw_only=True)
class Bar:
    """What a hook must do to pass."""

    gain: float = 15
    """Percentage points over the baseline."""
    fixes_per_break: float = 3
    fixes: int = 1


@dataclass(frozen=True, kw_only=True)
class Case:
    """One thing that the baseline and the hook each got right or wrong."""

    label: str
    """What it is about, such as a file's path. The harness masks secrets in it, and then cuts it short."""
    baseline: bool
    hook: bool
    group: str = ""
    """Cases of a group are resampled together. The harness fills in the session."""
    prompt: str = ""
    """For the report, if it is not the session's first."""
    bundled: bool = False
    """It ships with the hook, and is not the user's own."""
    apart: str = ""
    """Why it is reported apart. Such a case never counts toward a verdict."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """JSON data for the trial's own tables."""


@dataclass(frozen=True)
class Skip:
    """Things that could not become cases."""

    reason: str
    count: int = 1


@dataclass(frozen=True, kw_only=True)
class Tally:
    """All that a trial yielded."""

    cases: Sequence[Case]
    """Those that count."""
    apart: Sequence[Case]
    skipped: Counter[str]


@dataclass(frozen=True, kw_only=True)
class Table:
    """More detail for the scorecard and the report. Floats are shown to one decimal."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]
    note: str = ""
    curve: bool = False
    """Each row is a name and then percentages over the columns: the report draws it, and `--csv` saves it."""


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Turns sessions into cases, by calling the very code that runs live. The harness does the counting."""

    case: str
    """A sentence that says what one case is and when it is right."""
    baseline: str
    bar: Bar = Bar()
    score_session: Callable[[Runtime, "Session"], Iterable[Case | Skip]] | None = None
    """A case may see only the base commit and the turns before it. May run in another process, and is cached."""
    score_other: Callable[[Runtime], Iterable[Case | Skip]] | None = None
    """Cases that come from no session, such as bundled ones."""
    tables: Callable[[Tally], Iterable[Table]] | None = None
    local_judge: Callable[[Runtime], str] | None = None
    """Says what the local judge is on this machine, if that can vary."""
    previews: bool = False
    """Commits may stand in for sessions. Each is a session with edits and no prompt, whose host is `git`."""


@dataclass(frozen=True, kw_only=True)
class Hook:
    """Something that acts inside an agent once it has passed its trial."""

    name: str
    summary: str
    trial: Trial
    settings: Sequence[Setting] = ()
    acts: str = ""
    """For `status`: where it really acts."""
    user_wide: bool = False
    """One receipt serves every repository."""
    uses: Sequence[str] = ()
    """Other hooks whose settings are part of its receipt."""
    switch: str = ""
    """A short name for `enabled`: `AGENT_HOOKS_<SWITCH>`, or `load(<switch>=...)`. Off there always wins."""
    context: Callable[[Runtime, str], str] | None = None
    """Text for the model, given the prompt, within `runtime.seconds_left()`."""
    decide: Callable[[Runtime, Failure], Decision | None] | None = None
    follow_up: Callable[[Runtime, Failure, Decision, bool], None] | None = None
    """Is told whether the call succeeded after a decision was acted on."""
    tools: Callable[[Runtime], Sequence[Tool]] | None = None
    warm: Callable[[Runtime], None] | None = None
    """Fills its caches. Called in the background by long-lived servers."""
    diagnose: Callable[[Runtime], Iterable[str]] | None = None
    """For `doctor`: each thing that is silently wrong, with its cure."""
    question_trial: Callable[[Path], Trial] | None = None
    """A trial on the labelled questions of `replay-eval --questions FILE`."""
    on_event: Callable[[Runtime, Event], str | None] | None = None
    """Used in place of `context` where there are sessions, and also for subagents. It gets a session's prompts until
    it answers one with text: None means "not for this prompt, ask me again"."""

    def _text_for(self, runtime: Runtime, event: Event) -> str | None:
        """The hook's text for an event. The live path and replay both ask through here."""
        if self.on_event:
            return self.on_event(runtime, event)
        return self.context(runtime, event.prompt) if self.context and event.kind != "subagent" else None


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """An idea that can be scored and cannot be enabled. Its one setting is `judge`."""

    name: str
    summary: str
    trial: Trial
