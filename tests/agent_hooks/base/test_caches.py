import os

import pytest
from support import command

from agent_hooks.base.caches import prune_caches, prune_caches_if_due

pytestmark = pytest.mark.usefixtures("toy_plugin")


def fill(home, ages):
    cache = home / ".cache/agent-hooks"
    for name, age in ages.items():
        path = cache / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(400_000))
        os.utime(path, (1000 - age, 1000 - age))
    return lambda: [name for name in ages if (cache / name).exists()]


def test_pruning_drops_the_oldest_with_its_side_files_and_spares_models(home):
    left = fill(home, {"models/m": 9, "a/old.db": 5, "a/old.db-wal": 3, "a/new": 1, "b/newer": 0})
    prune_caches(1)
    assert left() == ["models/m", "a/new", "b/newer"]


def test_pruning_goes_on_after_the_clock_went_back(home):
    left = fill(home, {"a/old": 2, "a/new": 1, "pruned": -(2**32)})
    prune_caches_if_due(1)
    assert left() == ["a/new", "pruned"]


def test_clearing_keeps_receipts_and_by_default_models(home, project, status):
    command("agent-hooks", "enable", "wide")
    left = fill(home, {"models/m": 0, "a/index": 0})
    assert "0.4 MB  a" in command("agent-hooks", "cache").stdout
    command("agent-hooks", "cache", "clear")
    assert left() == ["models/m"]
    command("agent-hooks", "cache", "clear", "--models")
    assert left() == []
    assert status("wide")["active"]


def test_clearing_spares_config_and_receipts_that_share_the_cache_folder(
    tmp_path, monkeypatch, project, status
):
    for kind in ("CONFIG", "STATE", "CACHE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / "all"))
    command("agent-hooks", "enable", "wide")
    command("agent-hooks", "cache", "clear")
    assert status("wide")["active"]
