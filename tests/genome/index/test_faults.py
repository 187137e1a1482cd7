"""Broken caches and broken grammars: each ends in the right map, and the next run is whole."""

import os
import random
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest
from odd_repos import project
from support import SCRIPTS, command

from genome.parsing import worker
from replay_corpus.base.store import Store

PROMPT = "post an entry"


@pytest.fixture
def shop(tmp_path):
    return project(tmp_path)


@pytest.fixture
def cache_file(shop, index_of):
    return index_of(shop.path).store.path


def scramble(data, seed):
    """Overwrite a few bytes anywhere after the header."""
    chance, damaged = random.Random(seed), bytearray(data)
    for _ in range(200):
        damaged[chance.randrange(100, len(data))] = chance.randrange(256)
    return bytes(damaged)


DAMAGE = {
    "garbage": lambda data: b"not a database" * 99,
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2 + 7],
    "from a newer SQLite": lambda data: data[:18] + b"\x09\x09" + data[20:],
    "written by a newer SQLite": lambda data: data[:18] + b"\x09" + data[19:],
    "another table": lambda data: data.replace(b"crc INTEGER", b"abc INTEGER"),
    "a changed value": lambda data: data.replace(b"Ledger", b"Lodger"),
    **{f"scrambled {seed}": lambda data, seed=seed: scramble(data, seed) for seed in range(8)},
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_heals(damage, shop, cache_file, map_of, files_read):
    right = map_of(shop.path, PROMPT).text
    cache_file.write_bytes(DAMAGE[damage](cache_file.read_bytes()))
    assert map_of(shop.path, PROMPT).text == right
    assert map_of(shop.path, PROMPT).text == right
    files_read.clear()
    assert map_of(shop.path, PROMPT).text == right
    assert not files_read


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_cache_is_worked_around(lock, shop, cache_file, map_of):
    map_of(shop.path)
    shop.commit({"new.py": "class Fresh: pass\n"})
    with closing(sqlite3.connect(cache_file)) as other:
        other.execute(f"BEGIN {lock}")
        text = map_of(shop.path, seconds=600).text
    assert "Fresh" in text
    assert map_of(shop.path).text == text


def test_a_cache_that_cannot_be_made_gives_the_map_and_a_warning(shop, tmp_path):
    (tmp_path / "file").write_text("")
    done = command("agent-hooks", "map", cwd=shop.path, env={"XDG_CACHE_HOME": str(tmp_path / "file")})
    assert "core.py: Ledger" in done.stdout
    assert "could not be used" in done.stderr


@pytest.mark.parametrize("pragma", ["query_only = ON", "max_page_count = 4"], ids=["read-only", "full disk"])
def test_a_cache_that_takes_no_writes_keeps_what_it_had(pragma, shop, map_of, monkeypatch):
    map_of(shop.path)
    shop.commit({f"new{number}.py": f"class Fresh{number}: pass\n" for number in range(40)})
    connect = Store._connect

    def limited(store, deadline):
        connection = connect(store, deadline)
        connection.execute(f"PRAGMA {pragma}")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(Store, "_connect", limited)
        text = map_of(shop.path).text
    assert "Fresh0" in text
    assert map_of(shop.path).text == text


def test_a_kill_in_the_middle_of_a_write_loses_only_that_write(tmp_path):
    store = Store(tmp_path / "store.sqlite")
    store.put_many({"kept": b"old"})
    dying = """import os, sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.execute("UPDATE store SET value = zeroblob(9000000)")
os._exit(9)"""
    subprocess.run([sys.executable, "-c", dying, store.path])
    assert store.path.stat().st_size > 1_000_000, "the write had reached the file"
    assert store.get("kept") == b"old"


def test_a_cache_may_be_deleted_at_any_time_and_is_private(tmp_path):
    store = Store(tmp_path / "caches/genome/store.sqlite")
    store.put_many({"a": b"1"})
    assert stat.S_IMODE(store.path.parent.stat().st_mode) == 0o700
    assert stat.S_IMODE(store.path.stat().st_mode) == 0o600
    store.path.unlink()
    store.path.parent.rmdir()
    store.put_many({"b": b"2"})
    assert store.get_many(["a", "b"]) == {"b": b"2"}


def test_twenty_at_once_on_a_cold_cache_agree(shop, map_of, files_read):
    start = [SCRIPTS / "agent-hooks", "map", "--repo", shop.path]
    running = [subprocess.Popen(start, stdout=subprocess.PIPE, text=True) for _ in range(20)]
    printed = {process.communicate()[0] for process in running}
    assert printed == {map_of(shop.path).text + "\n"}
    assert not files_read


@pytest.fixture
def broken_module(tmp_path, monkeypatch):
    """Puts a module of our own in the place of one that the parser's process imports."""

    def install(name, code):
        (tmp_path / "modules").mkdir()
        (tmp_path / f"modules/{name}.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "modules"))
        worker.stop_idle_workers()

    yield install
    worker.stop_idle_workers()


HANG = "import re\ndef language(): re.match('(a+)+b', 'a' * 99)"  # in C, holding the interpreter's lock
CRASH = "import os\ndef language(): os.kill(os.getpid(), 9)"


@pytest.mark.parametrize("grammar", [HANG, CRASH], ids=["hangs", "crashes"])
def test_a_bad_grammar_costs_one_outline_once(grammar, shop, broken_module, map_of, files_read, monkeypatch):
    monkeypatch.setattr(worker, "MAX_PARSE_SECONDS", 3)
    broken_module("tree_sitter_lua", grammar)
    shop.commit({"bad.lua": "function f() end\n"})
    made = map_of(shop.path)
    assert "bad.lua" in made.shown
    assert made.ranking.symbols("bad.lua") == []
    assert "Ledger" in made.text
    shop.commit({"other.md": ""})
    files_read.clear()
    map_of(shop.path)
    assert files_read == {"other.md"}


def test_a_deadline_ends_a_hung_grammar_and_blames_no_file(shop, broken_module, map_of, monkeypatch):
    monkeypatch.setattr(worker, "MAX_PARSE_SECONDS", 600)
    broken_module("tree_sitter_lua", HANG)
    shop.commit({"slow.lua": "function works() end\n"})
    made = map_of(shop.path, seconds=3)
    assert "slow.lua" in made.shown
    assert not made.ranking.complete
    del os.environ["PYTHONPATH"]
    assert map_of(shop.path).ranking.symbols("slow.lua") == ["works"]


@pytest.mark.parametrize(
    ("module", "cause"), [("tree_sitter_python", "cannot parse"), ("tree_sitter", "reinstall")]
)
def test_a_broken_install_is_named_and_not_cached(module, cause, shop, broken_module, map_of):
    broken_module(module, "raise ImportError('no such wheel')")
    with pytest.raises(OSError, match=cause):
        map_of(shop.path)
    del os.environ["PYTHONPATH"]
    assert "Ledger" in map_of(shop.path).text
