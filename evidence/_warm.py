"""Filling Lecter's caches while a server waits for its first question."""

from agent_hooks.plugin import Runtime
from evidence._search.loading import NO_TIME_LIMITS, load_index


def warm(runtime: Runtime) -> None:
    # A server may be started in a home folder, which is no project to index unasked.
    if runtime.repo.git_dir:
        load_index(runtime, NO_TIME_LIMITS).discovery.embed_all()
