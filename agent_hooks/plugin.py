"""The plugin contract.

A plugin is a module, named by an `agent_hooks` entry point, with any of these functions,
each marked `@hookimpl`: `hooks()` returns its `Hook`s, `experiments()` its `Experiment`s, and `commands(app)` adds
commands to the Typer app of `agent-hooks`.

Keep that module light, and reach the rest through `lazy`: it is loaded while a user waits.
"""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pluggy

from agent_hooks.base.event import Event
from agent_hooks.gate.settings import JUDGE, Setting
from agent_hooks.runtime import Runtime
from agent_hooks.trial import Bar, Case, Lines, SearchQuery, SearchResult, Skip, Table, Tally, Trial, Use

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
    stop_retries: bool = False
    """With `end`: the cause is sure to last, so the agent's own retries are stopped too."""
    retry_for: float | None = None
    """With `retry`: seconds to keep trying, if the cause outlasts the usual retries, as loading a model does."""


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
    """Used in place of `context`, and also for subagents. It gets a session's prompts until it answers one with text:
    None means "not for this prompt, ask me again". A Python loop may never ask again, so it then tries `context`."""
    downloads: Callable[[Runtime], Iterable[Download]] | None = None
    """For `setup`: the downloads that are missing."""
    optional: bool = False
    """An extra that few need. Until it passes, or the user names it, enables it or gives it a judge, it gets one line
    in the scorecard and does not fail `--check`."""
    warning: str = ""
    """A cost that the trial cannot see. `enable` prints it, and `setup` turns the hook on only if the user agrees."""
    compact_at: Callable[[Runtime], int] | None = None
    """The prompt size in tokens at which the agent should compact. Only the user can enable such a hook."""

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
