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

from agent_hooks.base.event import Event
from agent_hooks.gate.settings import JUDGE, Setting
from agent_hooks.runtime import Runtime

if TYPE_CHECKING:
    from replay_corpus import Session

__all__ = [
    "JUDGE",
    "Bar",
    "Case",
    "Decision",
    "Download",
    "Event",
    "Experiment",
    "Failure",
    "Hook",
    "Lines",
    "Runtime",
    "SearchQuery",
    "SearchResult",
    "Setting",
    "Skip",
    "Table",
    "Tally",
    "Tool",
    "Trial",
    "Use",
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
class Download:
    """Something that a hook works better with, and that is fetched only if the user agrees."""

    description: str
    """What it is and how large."""
    fetch: Callable[[], None]
    """Raises `InputError` if it fails."""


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
    controls: Mapping[str, bool] = field(default_factory=dict)
    """Whether each cheap alternative got it right, by name. The report names the one that did best."""
    kind: str = ""
    """A plural noun, if the trial has several kinds of case. All count toward one verdict, and each is also shown."""


@dataclass(frozen=True)
class Skip:
    """Things that could not become cases."""

    reason: str
    count: int = 1


@dataclass(frozen=True, kw_only=True)
class Use:
    """A call that the agent would have made to the hook's tool, whether or not it helped."""

    step: int
    """The index of the step at which it would have been made, among the steps of its thread."""
    size: int
    """The characters in the answer."""
    saved: int = 0
    """The steps that the answer could have saved."""
    replaced: int = 0
    """The characters of tool output that the agent would then not have got."""
    agent: str = ""
    """The subagent's id, or "" for the main thread."""


@dataclass(frozen=True, kw_only=True)
class SearchQuery:
    """What a trial asks of a search."""

    text: str
    patterns: tuple[str, ...] = ()
    """The regular expressions that the agent searched for at that point, if any."""
    paths: tuple[str, ...] = ()
    """The files and folders that it searched in."""


@dataclass(frozen=True)
class Lines:
    """Lines of a file, counted from 1 and with both ends included. They are 0 if only the file was named."""

    path: str
    start: int = 0
    end: int = 0


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    """What a search pointed at, in its order."""

    lines: Sequence[Lines]
    size: int
    """The characters that the agent would have got."""


@dataclass(frozen=True, kw_only=True)
class Tally:
    """All that a trial yielded."""

    cases: Sequence[Case]
    """The cases that count toward the verdict."""
    apart: Sequence[Case]
    skipped: Counter[str]
    hosts: Counter[str] = field(default_factory=Counter)
    """How many of the sessions each agent wrote, by `Session.host`."""


@dataclass(frozen=True, kw_only=True)
class Table:
    """More detail for the scorecard and the report. Floats are shown to one decimal."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]
    note: str = ""
    curve: bool = False
    """Each row is a name and then percentages over the columns: the report draws it, and `--csv` saves it."""


Scored = Iterable[Case | Skip | Use]
"""What a trial yields for a session."""
FilesFor = Callable[[Event], Sequence[str]]
"""Gives the files that the text for an event names, in its order."""
Search = Callable[[SearchQuery], SearchResult]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Turns sessions into cases, by calling the same code that runs live. The harness does the counting."""

    case: str
    """A sentence that says what one case is and when it is right."""
    baseline: str
    bar: Bar = Bar()
    score_session: Callable[[Runtime, "Session"], Scored] | None = None
    """A case may see only the base commit and the turns before it. May run in another process, and is cached."""
    score_other: Callable[[Runtime], Iterable[Case | Skip]] | None = None
    """Cases that come from no session, such as bundled ones."""
    tables: Callable[[Tally], Iterable[Table]] | None = None
    local_judge: Callable[[Runtime], str] | None = None
    """Says what the local judge is on this machine, if that can vary."""
    previews: bool = False
    """Commits may stand in for sessions. Each is a session with edits and no prompt, whose host is `git`."""
    known_controls: Callable[[Runtime, Tally], Mapping[str, float]] | None = None
    """Controls that were measured elsewhere, each a name and its percent right."""
    text_at: Callable[[Runtime, Event, str], str | None] | None = None
    """The hook's text for an event at a commit, if it can tell that without a work tree. Otherwise replay checks
    the commit out in a temporary folder, and calls the hook there."""
    text_within: Callable[[Runtime, Event, str, int], str] | None = None
    """Like `text_at`, with a limit in characters. The report then draws ceiling and cost by size."""
    advice: Callable[[Runtime], str] | None = None
    """A sentence on what the user could do that might change a verdict other than a pass, or ""."""
    score_context: Callable[[Runtime, "Session", FilesFor], Scored] | None = None
    """The same cases for any text, for `--context-file` and `--context-command`."""
    score_search: Callable[[Runtime, "Session", Search], Scored] | None = None
    """The same cases for any search, for `--search-command`."""


@dataclass(frozen=True, kw_only=True)
class Hook:
    """Something that acts inside an agent once it has passed its trial."""

    name: str
    summary: str
    trial: Trial
    settings: Sequence[Setting] = ()
    acts: str = ""
    """For `status`: in which agents, and when, the hook runs."""
    user_wide: bool = False
    """One receipt serves every repository."""
    uses: Sequence[str] = ()
    """Other hooks whose settings are part of its receipt."""
    switch: str = ""
    """A short name for `enabled`: `AGENT_HOOKS_<SWITCH>`, or `load(<switch>=...)`. Off there overrides any on."""
    context: Callable[[Runtime, str], str] | None = None
    """Text for the model, given the prompt, within `runtime.seconds_left()`."""
    decide: Callable[[Runtime, Failure], Decision | None] | None = None
    follow_up: Callable[[Runtime, Failure, Decision, bool], None] | None = None
    """Called after a decision was acted on, with whether the call then succeeded."""
    tools: Callable[[Runtime], Sequence[Tool]] | None = None
    warm: Callable[[Runtime], None] | None = None
    """Fills the hook's caches. Called in the background by long-lived servers."""
    diagnose: Callable[[Runtime], Iterable[str]] | None = None
    """For `doctor`: each problem that the user would not otherwise see, with its fix."""
    question_trial: Callable[[Path], Trial] | None = None
    """A trial on the labelled questions of `replay-eval --questions FILE`."""
    on_event: Callable[[Runtime, Event], str | None] | None = None
    """Used in place of `context` where there are sessions, and also for subagents. It gets a session's prompts until
    it answers one with text: None means "not for this prompt, ask me again"."""
    downloads: Callable[[Runtime], Iterable[Download]] | None = None
    """For `setup`: the downloads that are missing."""
    optional: bool = False
    """An extra that few need. Until it passes, or the user names it, enables it or gives it a judge, it gets one line
    in the scorecard and does not fail `--check`."""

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
