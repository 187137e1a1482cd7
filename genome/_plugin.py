"""The entry point. It is loaded while a user waits, so each part is imported when it is first called."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from agent_hooks.plugin import Hook, Runtime, Setting, Tool, Trial, hookimpl, lazy

if TYPE_CHECKING:
    import typer

_SETTINGS = (
    Setting("top", 200, "The most files in the map.", minimum=1),
    Setting(
        "max_chars",
        9500,
        "The most characters in the map. The hook sends at most 1,400 unless you set this or `top`.",
        minimum=1,
    ),
    Setting(
        "rank", "blend", "The blend, or one signal alone.", choices=("blend", "churn", "centrality", "size")
    ),
    Setting("ignore", [], "Files that are neither mapped nor searched, as .gitignore patterns."),
    Setting(
        "include",
        [],
        "Files to map and search even if they look vendored, generated or minified, as .gitignore patterns.",
    ),
    Setting(
        "include_secrets",
        [],
        "Files to search even if they look like secrets files, as .gitignore patterns.",
        user_only=True,
    ),
    Setting(
        "encoding",
        "utf-8",
        "The encoding of source that has no byte order mark. `encoding` in .gitattributes overrides it for a path.",
    ),
)


@hookimpl
def hooks() -> Sequence[Hook]:
    trial = Trial(
        case="A file that a session edited, or that a subagent opened, and that existed at the session's start. It is "
        "right if the brief map lists it. Only as many entries count as a fifth of the repository, and 120 at most.",
        cases_name="files that the agent went on to need",
        baseline="centrality alone",
        score_session=lazy("genome.trial:score_session"),
        score_context=lazy("genome.trial:score_context"),
        text_at=lazy("genome.trial:text_at"),
        text_within=lazy("genome.trial:text_within"),
        tables=lazy("genome.trial:tables"),
        previews=True,
        control_settings={
            "churn alone": 'rank = "churn" under [genome]',
            "file size alone": 'rank = "size" under [genome]',
        },
    )
    genome = Hook(
        name="genome",
        summary="A ranked map of the repository, for the agent's first task and for each subagent.",
        trial=trial,
        settings=_SETTINGS,
        acts="with the first task, for subagents and after compaction, where it is installed; and as the repo_map tool",
        context=lazy("genome.live:context"),
        on_event=lazy("genome.live:on_event"),
        tools=_tools,
        warm=lazy("genome.live:warm"),
    )
    return [genome]


@hookimpl
def commands(app: "typer.Typer") -> None:
    from genome.command import show_map

    app.command("map")(show_map)


def _tools(runtime: Runtime) -> Sequence[Tool]:
    prompt = {"type": "string", "description": "The task."}
    repo_map = Tool(
        name="repo_map",
        description="List the files that a task most likely touches, with their key symbols.",
        schema={"type": "object", "properties": {"prompt": prompt}, "additionalProperties": False},
        call=partial(lazy("genome.live:repo_map_tool"), runtime),
    )
    return [repo_map]
