"""The map inside an agent: as context for a prompt, and as a tool."""

from agent_hooks.base.errors import InputError
from agent_hooks.base.faults import log_fault
from agent_hooks.plugin import Event, Runtime
from genome.files.listing import holds_home
from genome.index.index import Index, open_index
from genome.map.brief import brief_map
from genome.map.map import full_map, rank_repository
from genome.map.prompt import is_task
from genome.map.ranking import Ranking
from replay_corpus.base.deadline import Deadline

_WORKING_SHARE = 0.85  # the rest is for the steps that cannot be cut short, on a busy machine
_TOOL_SECONDS = 20.0
_LEAST_SECONDS = 1.0


def on_event(runtime: Runtime, event: Event) -> str | None:
    """None asks for the next prompt: this one is no task, or time ran out before any file was listed."""
    return _brief_text(runtime, event.prompt) if is_task(event.prompt) else None


def context(runtime: Runtime, prompt: str) -> str:
    """The caller may never ask again, so any prompt gets the map."""
    return _brief_text(runtime, prompt) or ""


def repo_map_tool(runtime: Runtime, /, prompt: object = "", **unknown: object) -> str:
    if unknown or not isinstance(prompt, str):
        raise InputError("repo_map takes one argument, prompt, which is text")
    if not _is_project(runtime):
        raise InputError(f"{runtime.repo.root} is not a project's folder: start the agent inside one")
    index = open_index(runtime.repo, runtime.cache_dir)
    ranking = _rank_within(runtime, index, prompt, Deadline(_TOOL_SECONDS).share(_WORKING_SHARE))
    return full_map(ranking, runtime.settings("genome")).text or "The repository has no files to map."


def warm(runtime: Runtime) -> None:
    if _is_project(runtime):
        rank_repository(open_index(runtime.repo, runtime.cache_dir), runtime.settings("genome"))


def _brief_text(runtime: Runtime, prompt: str) -> str | None:
    if not _is_project(runtime):
        return ""
    index, deadline = open_index(runtime.repo, runtime.cache_dir), _hook_deadline(runtime)
    ranking = _rank_within(runtime, index, prompt, deadline)
    text = brief_map(runtime, index, ranking, deadline).text
    if not text and not ranking.complete:
        log_fault("genome", "the deadline came before any file was listed, so this prompt got no map")
        return None
    return text


def _hook_deadline(runtime: Runtime) -> Deadline:
    """However late a hook starts, it gets a second to list the files and read their sizes and the newest commits."""
    return runtime.deadline.share(_WORKING_SHARE).with_overtime(_LEAST_SECONDS)


def _rank_within(runtime: Runtime, index: Index, prompt: str, deadline: Deadline) -> Ranking:
    """If time runs out, a background process finishes the index."""
    ranking = rank_repository(index, runtime.settings("genome"), prompt, deadline=deadline)
    if not ranking.complete:
        from genome.background import run_detached

        run_detached(f"{__name__}:warm", runtime)
    return ranking


def _is_project(runtime: Runtime) -> bool:
    return runtime.repo.git_dir is not None or not holds_home(runtime.repo.root)
