"""Broken caches and disks: each ends in the right answer or a clear message, and the next run is whole."""

import errno
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from support import command

from agent_hooks.base.dirs import cache_dir
from agent_hooks.plugin import Runtime
from evidence import ask
from evidence.trace.format import read_trace
from genome.index.index import open_index
from replay_corpus.base import store

QUESTION = "When is a payment declined?"
NEW_QUESTION = "What is a gift voucher?"
NEW_SOURCE = "".join(f"def gift_voucher_{n}():\n    return {n}\n" for n in range(200))


@pytest.fixture
def index_file(shop):
    """Of the shop before a new file came."""
    ask(QUESTION, shop)
    (shop / "gifts.py").write_text(NEW_SOURCE)
    (file,) = (cache_dir() / "evidence").iterdir()
    return file


def forget(folder):
    """Drop what this process keeps in memory, so that the next question reads the cache."""
    runtime = Runtime.open(folder)
    open_index(runtime.repo, runtime.cache_dir).memory.clear()


def cache_notes(packet):
    return [note for note in packet.notes if "cache could not be used" in note]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"junk" * 999, lambda data: data[:5000], lambda data: data.replace(b"charge", b"cherge")],
)
def test_a_damaged_cache_heals(shop, damage):
    expected = ask(QUESTION, shop)
    files = list((cache_dir() / "evidence").iterdir())
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    assert files
    forget(shop)
    assert ask(QUESTION, shop) == expected


def test_a_cache_that_cannot_be_written_costs_only_time(shop):
    cache_dir().parent.mkdir()
    cache_dir().write_text("a file where the folder should be")
    packet = ask(QUESTION, shop)
    assert packet.citations[0].symbol == "charge_card"
    assert any("cache could not be used" in note for note in packet.notes)


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_cache_is_worked_around(shop, index_file, monkeypatch, lock):
    monkeypatch.setattr(store, "_LOCK_WAIT_SECONDS", 0)
    with closing(sqlite3.connect(index_file)) as other:
        other.execute(f"BEGIN {lock}")
        locked = ask(NEW_QUESTION, shop)
    forget(shop)
    after = ask(NEW_QUESTION, shop)
    assert locked.citations[0].path == "gifts.py"
    assert "locked" in cache_notes(locked)[0]
    assert (after.citations, cache_notes(after)) == (locked.citations, [])


@pytest.mark.parametrize(
    ("pragma", "cause"), [("max_page_count = 1", "full"), ("query_only = ON", "readonly")]
)
def test_a_full_or_read_only_disk_costs_only_time(shop, index_file, monkeypatch, pragma, cause):
    connect = store.Store._connect

    def limited(*args):
        connection = connect(*args)
        connection.execute(f"PRAGMA {pragma}")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(store.Store, "_connect", limited)
        unsaved = ask(NEW_QUESTION, shop)
    forget(shop)
    after = ask(NEW_QUESTION, shop)
    assert unsaved.citations[0].path == "gifts.py"
    assert cause in cache_notes(unsaved)[0]
    assert (after.citations, cache_notes(after)) == (unsaved.citations, [])


def test_a_full_disk_leaves_the_earlier_trace_whole(shop, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (folder := tmp_path / "traces").mkdir()
    first = ask(QUESTION, shop, trace=folder / "t.json")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*t\.json"):
        ask(NEW_QUESTION, shop, trace=folder / "t.json")
    assert [read_trace(file).packet for file in folder.iterdir()] == [first]


def test_a_trace_that_cannot_be_saved_does_not_cost_the_answer(shop, tmp_path):
    options = ("--repo", shop, "--json", "--trace", tmp_path / "missing/t.json")
    done = command("agent-hooks", "ask", QUESTION, *options, status=2)
    assert json.loads(done.stdout)["citations"][0]["text"] == ask(QUESTION, shop).citations[0].text
    assert "t.json" in done.stderr


DYING = """
import os, sys
import evidence
from replay_corpus.base.store import Store

run = Store._run

def die_before_the_commit(store, action, work, deadline):
    def write(connection):
        connection.execute("PRAGMA cache_size = 1")  # so that pages reach the file at once
        result = work(connection)
        if connection.total_changes and store.path.parent.name == "evidence":
            os._exit(9)
        return result
    return run(store, action, write, deadline)

Store._run = die_before_the_commit
evidence.ask(*sys.argv[1:], wait=True)
"""


def test_a_kill_in_the_middle_of_a_write_loses_only_that_write(shop, index_file):
    before = index_file.read_bytes()
    assert subprocess.run([sys.executable, "-c", DYING, NEW_QUESTION, shop]).returncode == 9
    assert index_file.read_bytes() != before, "the write had reached the file"
    healed = ask(NEW_QUESTION, shop)
    assert healed.citations[0].path == "gifts.py"
    index_file.unlink()
    forget(shop)
    assert ask(NEW_QUESTION, shop) == healed
