import pytest

from agent_hooks.plugin import Runtime
from genome.files.snapshot import Snapshot
from genome.index.index import Index
from genome.map.map import full_map, rank_repository
from replay_corpus.base.deadline import Deadline


@pytest.fixture
def index_of():
    """A new index each time, as a new process has."""

    def open_index(path):
        runtime = Runtime.open(path)
        return Index(runtime.repo, runtime.cache_dir)

    return open_index


@pytest.fixture
def map_of(index_of):
    """However slow the machine, the files are listed: `seconds` limits the rest."""

    def make(path, prompt="", at=None, seconds=None, **settings):
        deadline = Deadline(seconds, overtime=Deadline(600) if seconds else None)
        settings = Runtime.open(path, {"genome": settings}).settings("genome")
        return full_map(rank_repository(index_of(path), settings, prompt, at, deadline), settings)

    return make


@pytest.fixture
def files_read(monkeypatch):
    """The paths whose bytes have been asked for, to be parsed or split into words."""
    paths = set()
    read = Snapshot.texts

    def spy(snapshot, wanted):
        wanted = list(wanted)
        paths.update(wanted)
        return read(snapshot, wanted)

    monkeypatch.setattr(Snapshot, "texts", spy)
    return paths
