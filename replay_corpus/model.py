"""One model for every agent's log. Paths are POSIX paths from the repository's root."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

PromptKind = Literal["typed", "slash", "plan", "attachment", "none"]
CallKind = Literal["read", "search", "list", "edit", "delegate", "other"]
Trigger = Literal["auto", "manual", "unknown"]
SubagentKind = Literal["task", "advisor", "compaction"]


class Usage(Struct, frozen=True):
    """The tokens of one model call. The first four counts do not overlap."""

    input: int = 0
    """Input that was neither read from the cache nor written to it."""
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0
    """Reasoning included."""
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour. The rest is kept for five minutes."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.cache_write + other.cache_write,
            self.cache_read + other.cache_read,
            self.output + other.output,
            self.cache_write_1h + other.cache_write_1h,
        )

    @property
    def prompt(self) -> int:
        """The size of the whole prompt, cached or not."""
        return self.input + self.cache_write + self.cache_read

    @property
    def total(self) -> int:
        return self.prompt + self.output


class Added(Struct, frozen=True, gc=False):
    """The characters that a thread's prompt gained since its previous step, counted before any text was cut."""

    reads: int = 0
    searches: int = 0
    """The results of searches and listings."""
    commands: int = 0
    """The output of other shell commands."""
    other_results: int = 0
    prompts: int = 0
    """The user's messages, and text that the agent's program inserted: reminders, skills, hooks' text, summaries."""
    own_text: int = 0
    """The previous step's words, tool arguments and reasoning, as far as the log shows them."""


class Compaction(Struct, frozen=True, kw_only=True):
    """A summary replaced a thread's history.

    If the log has the call that wrote the summary, that call is in `Turn.subagents` with the kind "compaction".
    """

    trigger: Trigger = "unknown"
    tokens_before: int | None = None
    """The prompt's size before it: as logged, or else that of the thread's previous step."""
    summary_size: int = 0
    """In characters, or 0 if the summary is not logged."""


class LineRange(Struct, frozen=True):
    """Lines of a file, counted from 1, with both ends included."""

    path: str
    start: int = 1
    end: int | None = None
    """None for the end of the file."""


class Search(Struct, frozen=True, kw_only=True):
    """A search of file contents, by a search tool or through the shell."""

    query: str
    shell: bool = False
    files: tuple[str, ...] = ()
    """The files that the output names, in its order."""
    capped: bool = False
    """The output hit a limit: the host's, the tool's or a `head`."""
    empty: bool = False
    """The agent was shown no match."""
    garbled: bool = False
    """The output holds replacement characters or mojibake."""
    paths: tuple[str, ...] = ()
    """The files and folders that it was limited to, which may hold wildcards. Empty for the whole repository."""
    globs: tuple[str, ...] = ()
    """The patterns of file names that it was limited to, such as `*.py`."""
    outside: bool = False
    """It searched only outside the repository."""
    files_only: bool = False
    """It asked which files match, or how often, and not for the lines."""


class ToolCall(Struct, frozen=True, kw_only=True):
    """A call and its result."""

    id: str
    name: str
    input: dict[str, Any] = {}
    result: str = ""
    """Long inputs and results keep their start and their end."""
    failed: bool = False
    subagent: bool = False
    reads: tuple[str, ...] = ()
    edits: tuple[str, ...] = ()
    """Only edits that succeeded."""
    searches: tuple[Search, ...] = ()
    kind: CallKind = "other"
    """A shell command is a `read`, `search` or `list` only if it does nothing else, and takes the first that fits."""
    ranges: tuple[LineRange, ...] = ()
    """The lines that it read, where the log shows which."""
    listed: tuple[str, ...] = ()
    """The paths that a listing named."""
    result_size: int = 0
    """The characters in the whole result."""

    @property
    def named(self) -> tuple[str, ...]:
        """The paths that its listings and searches named."""
        return self.listed + tuple([path for search in self.searches for path in search.files])


class Step(Struct, frozen=True, kw_only=True):
    """One model call, with the tool calls that it asked for. Where a log does not group them, one tool call."""

    calls: tuple[ToolCall, ...] = ()
    time: datetime | None = None
    model: str = ""
    usage: Usage | None = None
    cost: float | None = None
    """In US dollars, if the log gives it."""
    text: str = ""
    """The agent's words before the calls, or its reply if there are none."""
    compacted: bool = False
    """The history was compacted just before this step."""
    compaction: Compaction | None = None
    """The details, whenever `compacted` is set."""
    added: Added = Added()
    """After a compaction it holds only the summary and what followed it."""

    @property
    def exploring(self) -> bool:
        """Whether it has calls, and they only search, list or read."""
        return bool(self.calls) and all(call.kind in ("read", "search", "list") for call in self.calls)

    @property
    def opened(self) -> tuple[str, ...]:
        """The files that it read or edited."""
        return tuple([path for call in self.calls for path in call.reads + call.edits])


class Subagent(Struct, frozen=True, kw_only=True):
    """Model calls outside the main thread: a subagent's task, a question to an advisor or the writing of a summary."""

    id: str = ""
    brief: str = ""
    steps: tuple[Step, ...] = ()
    """Empty if the subagent's own work was not logged."""
    call_id: str = ""
    """The id of the tool call that started it, if known."""
    kind: SubagentKind = "task"


class ModelError(Struct, frozen=True, kw_only=True):
    """A failed model call."""

    message: str
    status: int | None = None
    followed: Literal["retry_worked", "shrink_worked", "unknown"] = "unknown"
    """Whether the same request soon succeeded, unchanged or after compaction."""


class Turn(Struct, frozen=True, kw_only=True):
    """A prompt, and all that the agent did until the next one."""

    prompt: str = ""
    prompt_kind: PromptKind = "none"
    started: datetime | None = None
    calls: tuple[ToolCall, ...] = ()
    """Every call in order, those of subagents included."""
    errors: tuple[ModelError, ...] = ()
    reply: str = ""
    """The agent's last message of the turn."""
    steps: tuple[Step, ...] = ()
    """The steps of the main thread."""
    subagents: tuple[Subagent, ...] = ()

    @property
    def read(self) -> list[str]:
        return sorted({path for call in self.calls for path in call.reads})

    @property
    def edited(self) -> list[str]:
        return sorted({path for call in self.calls for path in call.edits})


class Session(Struct, frozen=True, kw_only=True):
    """One conversation with an agent."""

    id: str
    log: str
    host: str
    started: datetime | None = None
    base_commit: str | None = None
    """The commit that the session started from: the recorded one, else the best one before its start."""
    turns: tuple[Turn, ...] = ()
    cost: float | None = None
    """In US dollars, subagents included, if the log gives it."""
    version: str = ""
    """The agent's version, if the log gives it."""

    @property
    def prompt(self) -> str:
        """The first prompt."""
        return self._first_prompted.prompt

    @property
    def prompt_kind(self) -> PromptKind:
        return self._first_prompted.prompt_kind

    @property
    def calls(self) -> list[ToolCall]:
        """Every call in order, those of subagents included."""
        return [call for turn in self.turns for call in turn.calls]

    @property
    def steps(self) -> list[Step]:
        """The steps of the main thread."""
        return [step for turn in self.turns for step in turn.steps]

    @property
    def all_steps(self) -> list[Step]:
        """Every model call once: the main thread's, and those of subagents, advisors and compactions."""
        others = [step for turn in self.turns for subagent in turn.subagents for step in subagent.steps]
        return self.steps + others

    @property
    def read(self) -> list[str]:
        return sorted({path for call in self.calls for path in call.reads})

    @property
    def edited(self) -> list[str]:
        return sorted({path for call in self.calls for path in call.edits})

    @property
    def _first_prompted(self) -> Turn:
        return next((turn for turn in self.turns if turn.prompt_kind != "none"), Turn())


class Summary(Struct, frozen=True, kw_only=True):
    """What is known of a session without loading it. The counts are of the main thread."""

    id: str
    log: str
    host: str
    started: datetime | None = None
    base_commit: str | None = None
    fingerprint: str = ""
    """Changes whenever the session's content or base commit does."""
    tool_calls: int = 0
    searches: int = 0
    capped: int = 0
    capped_empty: int = 0
    """Searches that hit a limit and showed no match."""
    garbled: int = 0
