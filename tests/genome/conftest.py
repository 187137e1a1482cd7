import pytest

from agent_hooks._base.deadline import Deadline
from agent_hooks.plugin import Runtime
from genome._files.snapshot import Snapshot
from genome._index.index import Index
from genome._map.map import make_map


@pytest.fixture
def index_of():
    """However slow the machine, the files are listed: `seconds` limits the rest."""

    def open_index(path, seconds=None):
        runtime = Runtime.open(path)
        return Index(
            runtime.repo, runtime.cache_dir, Deadline(seconds, overtime=Deadline(600) if seconds else None)
        )

    return open_index


@pytest.fixture
def map_of(index_of):
    def make(path, prompt="", at=None, seconds=None, **settings):
        return make_map(
            index_of(path, seconds), Runtime.open(path, {"genome": settings}).settings("genome"), prompt, at
        )

    return make


@pytest.fixture
def files_read(monkeypatch):
    """The paths whose bytes have been asked for, to be parsed or split into words."""
    paths = set()
    read = Snapshot.read

    def spy(snapshot, wanted):
        wanted = list(wanted)
        paths.update(wanted)
        return read(snapshot, wanted)

    monkeypatch.setattr(Snapshot, "read", spy)
    return paths
