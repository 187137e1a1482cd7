"""`agent-hooks map`."""

import gc
import json
from typing import TYPE_CHECKING, Annotated

import typer

from agent_hooks.base.options import JsonOption, RepoOption
from agent_hooks.plugin import Runtime

if TYPE_CHECKING:
    from genome.map.map import RepoMap


def show_map(
    repo: RepoOption = None,
    at: Annotated[
        str | None, typer.Option(metavar="REV", help="Map this commit, and not the files on disk.")
    ] = None,
    prompt: Annotated[str, typer.Option(metavar="TEXT", help="Rank for this request.")] = "",
    top: Annotated[int | None, typer.Option(metavar="N", help="List at most this many files.")] = None,
    max_chars: Annotated[
        int | None, typer.Option(metavar="N", help="The most characters in the text.")
    ] = None,
    rank: Annotated[
        str | None,
        typer.Option(
            metavar="SIGNAL", help="blend (the default), or one signal alone: churn, centrality or size."
        ),
    ] = None,
    brief: Annotated[
        bool, typer.Option("--brief", help="Print exactly what the hook sends unasked for this prompt.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Print the ranked map of a repository, as the repo_map tool gives it.

    \b
    Example:
      agent-hooks map --prompt "Retry failed uploads" --top 30
      agent-hooks map --prompt "Retry failed uploads" --brief
    """
    gc.disable()  # the map makes no cycles, and this process ends with it: collecting would be a tenth of its time
    gc.freeze()

    from genome.index.index import open_index
    from genome.map.map import RepoMap, full_map, rank_repository
    from genome.map.prompt import is_task

    runtime = Runtime.open(repo, {"genome": {"top": top, "max_chars": max_chars, "rank": rank}})
    settings = runtime.settings("genome")
    index = open_index(runtime.repo, runtime.cache_dir)
    ranking = rank_repository(index, settings, prompt, at)
    waits = brief and not is_task(prompt)
    if waits:
        made = RepoMap("", [], ranking)
    elif brief:
        from genome.map.brief import brief_map

        made = brief_map(runtime, index, ranking)
    else:
        made = full_map(ranking, settings)
    if index.store.trouble:
        runtime.warn(f"the cache {index.store.path} could not be used: {index.store.trouble}")
    if as_json:
        print(json.dumps(_document(made, settings["rank"], top if max_chars is None and not brief else None)))
    elif made.text:
        print(made.text)
    elif waits:
        runtime.warn("this prompt is not a task, so the hook sends nothing and waits for the next one")
    else:
        runtime.warn(
            "no entry fits in --max-chars" if made.ranking.order else "there are no text files to map"
        )


def _document(made: "RepoMap", rank: str, top: int | None) -> dict[str, object]:
    """The files that the text shows, or the `top` best whether or not they fit in it."""
    ranking, shown = made.ranking, set(made.shown)
    scores = ranking.scores_by(rank)
    files = [
        {
            "path": path,
            "score": round(scores[path], 6),
            "symbols": ranking.symbols(path),
            "shown": path in shown,
        }
        for path in (made.shown if top is None else list(scores)[:top])
    ]
    return {
        "format": 1,
        "commit": ranking.snapshot.commit,
        "files": files,
        "notes": ranking.notes,
        "text": made.text,
    }
