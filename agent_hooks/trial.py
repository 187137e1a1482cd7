"""How a hook is measured: a `Trial` turns sessions into `Case`s. Plugins import these from `agent_hooks.plugin`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from agent_hooks.base.event import Event
from agent_hooks.runtime import Runtime

if TYPE_CHECKING:
    from agent_hooks.simulation import AgentSize, Sample, Simulation
    from replay_corpus import Session
    from replay_corpus.costs import Prices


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
    """Names the case in the report, such as by a file's path. The harness masks secrets in it and shortens it."""
    baseline: bool
    hook: bool
    group: str = ""
    """Cases of a group are resampled together for intervals. The default is the session."""
    prompt: str = ""
    """The prompt to show in the report. The default is the session's first."""
    bundled: bool = False
    """It ships with the hook, and is not the user's own."""
    apart: str = ""
    """If set, the reason why the case is reported separately and does not count toward the verdict."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """JSON data for the trial's own tables."""
    controls: Mapping[str, bool] = field(default_factory=dict)
    """Whether each cheap alternative got it right, by name. A hook fails if one is clearly ahead of it."""
    kind: str = ""
    """A plural noun, if the trial has several kinds of case. All count toward one verdict, and each is also shown."""


@dataclass(frozen=True)
class Skip:
    """A count of things that could not become cases, and why."""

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
    """A question that a trial puts to a search."""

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


Scored = Iterable["Case | Skip | Use | Sample"]
"""What a trial yields for a session."""
FilesFor = Callable[[Event], Sequence[str]]
"""Gives the files that the text for an event names, in its order."""
SearchFunction = Callable[[SearchQuery], SearchResult]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Turns sessions into cases, by calling the same code that runs live. The harness does the counting."""

    case: str
    """A sentence that says what one case is and when it is right."""
    cases_name: str = "cases"
    """What the cases are, in the plural, for a sentence such as "Right for 58% of 142 files that were edited"."""
    baseline: str
    bar: Bar = Bar()
    score_session: Callable[[Runtime, "Session"], Scored] | None = None
    """A case may see only the base commit and the turns before it. May run in another process, and is cached."""
    score_other: Callable[[Runtime], Iterable[Case | Skip]] | None = None
    """Cases that come from no session, such as bundled ones."""
    tables: Callable[[Tally], Iterable[Table]] | None = None
    local_judge: Callable[[Runtime], str] | None = None
    """Names the local judge on this machine, if that can vary, such as with a downloaded model."""
    previews: bool = False
    """Commits may stand in for sessions. Each is a session with edits and no prompt, whose host is `git`."""
    known_controls: Callable[[Runtime, Tally], Mapping[str, float]] | None = None
    """Controls that were measured on other cases: each one's percent right. They never change the verdict."""
    text_at: Callable[[Runtime, Event, str], str | None] | None = None
    """The hook's text for an event at a commit, if it can tell that without a work tree. Otherwise replay checks
    the commit out in a temporary folder, and calls the hook there."""
    text_within: Callable[[Runtime, Event, str, int], str] | None = None
    """Like `text_at`, with a limit in characters. The report then draws ceiling and cost by size."""
    revision: int = 1
    """Raise this when earlier results can no longer be trusted. Their receipts then stop opening the gate."""
    advice: Callable[[Runtime], str] | None = None
    """A sentence on what the user could do to help a hook that did not pass, or ""."""
    effect: Callable[[Runtime, Tally], str] | None = None
    """A sentence or two on what the hook changes in the user's own agent, or "". The report leads with it."""
    control_settings: Mapping[str, str] = field(default_factory=dict)
    """For a control's name, the setting that makes the hook work that way, such as `size = 0 under [name]`.
    The report names it when that control beats the hook."""
    score_context: Callable[[Runtime, "Session", FilesFor], Scored] | None = None
    """The same cases for any text, for `--context-file` and `--context-command`."""
    score_search: Callable[[Runtime, "Session", SearchFunction], Scored] | None = None
    """The same cases for any search, for `--search-command`."""
    simulate: "Callable[[Runtime, Sequence[tuple[Sample, AgentSize]]], Simulation] | None" = None
    """For a hook with `compact_at`, in place of cases and the bar. See `agent_hooks.simulation`."""


def prices_for(runtime: Runtime) -> "Prices":
    """List prices with the user's own settings applied, for `replay_corpus.costs.session_calls`."""
    from replay_corpus.costs import Prices

    return Prices(runtime.gate.config.chosen["prices"])


def plan_reason(prompt_kind: str) -> str:
    """Why a case with this kind of prompt is reported apart and never counted, or "" if it counts."""
    return "the prompt is an agent's plan, which names the files" if prompt_kind == "plan" else ""
