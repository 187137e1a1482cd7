"""The entry point. It is loaded while a user waits, so each part is imported when it is first called."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from agent_hooks.plugin import JUDGE, Hook, Runtime, Setting, Tool, Trial, hookimpl, lazy

if TYPE_CHECKING:
    import typer

_SETTINGS = (
    JUDGE,
    Setting("candidates", 64, "How many functions are discovered and described.", minimum=1, maximum=1000),
    Setting("shortlist", 16, "How many of them are read and judged again.", minimum=1, maximum=1000),
    Setting(
        "max_bytes", 12_000, "The most source in a packet. A `grep` gets half.", minimum=1, maximum=1_000_000
    ),
)
# The tool's definition and the guidance are paid for on every model call, and the trial counts both.
_DESCRIPTION = (
    "Search this repository. A grep regex gives every match, and a question the likeliest functions. "
    "path takes globs. open takes path:line or a name."
)
_TEXTS = {"type": "array", "items": {"type": "string"}}
_ARGUMENTS = {
    "question": {"type": "string"},
    "grep": {"type": "string"},
    "context": {"type": "integer"},
    "count": {"type": "boolean"},
    "path": _TEXTS,
    "open": _TEXTS,
    "max_bytes": {"type": "integer"},
}
GUIDANCE = (
    "If you have the `lecter` tool, use it in place of grep and rg, not beside them: it lists or counts every match.\n"
    "Add a `question` to get the right functions, and `open` others."
)


@hookimpl
def hooks() -> Sequence[Hook]:
    trial = Trial(
        case="A search run or a prompt. For a run of searches and reads, Lecter gets the first search, and is right if "
        "it shows half of the lines that the agent read last, in a file not yet edited. For a typed prompt of 40 "
        "characters or more, it is right if one of its first 8 files is a new one that the turn edited or, if it "
        "edited none, read. Plain search is the agent's own first search, or BM25 for a prompt.",
        cases_name="searches and prompts",
        baseline="plain search",
        revision=2,
        score_session=lazy("evidence.trials.sessions:score_session"),
        score_search=lazy("evidence.trials.sessions:score_search"),
        text_at=lambda runtime, event, commit: GUIDANCE,
        local_judge=lazy("evidence.live:local_judge"),
        advice=lazy("evidence.live:advice"),
    )
    evidence = Hook(
        name="evidence",
        summary="Lecter, a search tool that gives the agent the exact source that answers its question.",
        trial=trial,
        settings=_SETTINGS,
        acts="as the lecter tool, in agents that it is installed in and in `hooks.tools()`",
        warning="Its trial charges only the searches that led to reading a file. On public sessions, answering every "
        "search cost more than it could save.",
        tools=_tools,
        on_event=lambda runtime, event: GUIDANCE,
        downloads=lazy("evidence.warm:downloads"),
        warm=lazy("evidence.warm:warm"),
        diagnose=lazy("evidence.live:diagnose"),
        question_trial=_question_trial,
    )
    return [evidence]


@hookimpl
def commands(app: "typer.Typer") -> None:
    from evidence.cli.commands import add_commands

    add_commands(app)


def _tools(runtime: Runtime) -> Sequence[Tool]:
    lecter = Tool(
        name="lecter",
        description=_DESCRIPTION,
        schema={"type": "object", "properties": _ARGUMENTS},
        call=partial(lazy("evidence.live:lecter_tool"), runtime),
    )
    return [lecter]


def _question_trial(file: Path) -> Trial:
    return Trial(
        case="A labelled question. It is right if the packet is complete: it cites 80% of the non-blank lines "
        "of each required function, docstrings aside.",
        baseline="BM25 in the same byte budget",
        score_other=partial(lazy("evidence.trials.questions:score_questions"), file),
        tables=lazy("evidence.trials.question_tables:tables"),
        local_judge=lazy("evidence.live:local_judge"),
    )
