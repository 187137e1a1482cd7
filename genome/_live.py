"""The map inside an agent: as context for a prompt, and as a tool."""

from agent_hooks._base.deadline import Deadline
from agent_hooks._base.errors import InputError
from agent_hooks._base.faults import log_fault
from agent_hooks.plugin import Runtime
from genome._files.listing import holds_home
from genome._index.index import open_index
from genome._map.map import make_map

_WORKING_SHARE = 0.85  # the rest is for the steps that cannot be cut short, on a busy machine
_TOOL_SECONDS = 20.0
# With less of its time left at the start, a hook is late through no fault of the repository's.
_LATE_SHARE = 0.5
_OVERTIME_SECONDS = 5.0


def context(runtime: Runtime, prompt: str) -> str:
    """A hook that is late already still lists the files, and reads their sizes and the newest commits."""
    if not _is_project(runtime):
        return ""
    left = runtime.seconds_left()
    is_late = left is not None and left < _LATE_SHARE * runtime.settings("limits")["deadline"]
    overtime = Deadline(max(left or 0, _OVERTIME_SECONDS)) if is_late else None
    return _map_within(runtime, prompt, Deadline(left, overtime))


def repo_map_tool(runtime: Runtime, /, prompt: object = "", **unknown: object) -> str:
    if unknown or not isinstance(prompt, str):
        raise InputError("repo_map takes one argument, prompt, which is text")
    if not _is_project(runtime):
        raise InputError(f"{runtime.repo.root} is not a project's folder: start the agent inside one")
    return _map_within(runtime, prompt, Deadline(_TOOL_SECONDS)) or "The repository has no files to map."


def warm(runtime: Runtime) -> None:
    if _is_project(runtime):
        make_map(open_index(runtime.repo, runtime.cache_dir), runtime.settings("genome"))


def _map_within(runtime: Runtime, prompt: str, deadline: Deadline) -> str:
    index = open_index(runtime.repo, runtime.cache_dir)
    made = make_map(index, runtime.settings("genome"), prompt, deadline=deadline.share(_WORKING_SHARE))
    if not made.ranking.complete:
        from genome._background import run_detached

        run_detached(f"{__name__}:warm", runtime)
        if not made.text:
            log_fault("genome", "the deadline came before any file was listed, so this prompt got no map")
    return made.text


def _is_project(runtime: Runtime) -> bool:
    return runtime.repo.git_dir is not None or not holds_home(runtime.repo.root)
