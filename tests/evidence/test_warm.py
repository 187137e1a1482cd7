"""A server's index: it stays in memory, follows every change, and is filled by one process at a time."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agent_hooks.plugin import Runtime
from evidence import ask, warm
from evidence.index import indexing
from evidence.index.embedding_model import Embedder
from evidence.index.stores import vector_store
from evidence.index.vectors import likeliest_chunks
from evidence.loading import NO_TIME_LIMITS, load_index
from replay_corpus.base.deadline import NEVER
from replay_corpus.base.store import Store

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def function(name):
    return f"def {name}():\n    return 1\n"


def symbols(repo, **options):
    corpus = load_index(Runtime.open(repo.path), NO_TIME_LIMITS, **options).discovery.corpus
    return [corpus.chunk(number).symbol for number in range(len(corpus))]


def spy_on(monkeypatch, owner, name):
    """The arguments of each call from now on."""
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or original(*args))
    return calls


def wait_for(condition):
    give_up = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < give_up
        time.sleep(0.02)
    return found


def test_each_call_sees_an_edit_a_new_file_another_branch_and_new_config(repo):
    repo.commit({"a.py": function("one"), "b.py": function("two")})
    assert symbols(repo) == ["one", "two"]
    repo.write({"a.py": function("uno")})  # the same size, and within the same second
    assert symbols(repo) == ["uno", "two"]
    repo.write({"c.py": function("three")})
    assert symbols(repo) == ["uno", "two", "three"]
    repo.git("checkout", "-q", "-b", "other")
    repo.git("rm", "-q", "b.py")
    repo.commit({})
    assert symbols(repo) == ["uno", "three"]
    repo.git("checkout", "-q", "-")
    assert symbols(repo) == ["one", "two"]
    assert symbols(repo, at="other") == ["uno", "three"]
    repo.write({"agent-hooks.toml": '[genome]\nignore = ["a.py", "*.toml"]\n'})
    assert symbols(repo) == ["two"]


def test_only_the_files_that_differ_from_the_last_snapshot_are_loaded(repo, monkeypatch):
    repo.commit({"a.py": function("one"), "b.py": function("two")})
    repo.commit({"b.py": function("three")})
    symbols(repo, at="HEAD~")
    reads = spy_on(monkeypatch, Store, "get_many")
    assert symbols(repo, at="HEAD") == symbols(repo) == ["one", "three"]
    keys = [key for store, keys, *_ in reads if store.path.parent.name == "evidence" for key in keys]
    assert [key.rpartition(":")[2] for key in keys] == ["b.py"]


def test_when_time_is_short_the_files_that_hold_the_question_s_words_come_first(shop):
    scope = load_index(Runtime.open(shop), NO_TIME_LIMITS).scope
    assert indexing.likeliest_first(scope, list(scope.keys), "failed uploads", NEVER)[0] == "web/retry.js"


def test_a_warm_up_is_not_repeated_and_leaves_only_an_edited_file_to_read(repo, monkeypatch):
    repo.commit({"a.py": function("one"), "b.py": function("two")})
    children = spy_on(monkeypatch, warm, "run_attached")
    for _ in range(2):
        warm.warm(Runtime.open(repo.path))
    assert len(children) == 1
    read = spy_on(monkeypatch, indexing, "make_entry")
    repo.write({"b.py": function("three")})
    assert ask("three", repo.path).citations[0].symbol == "three"
    assert [file.path for file, *_ in read] == ["b.py"]


def test_source_functions_are_embedded_ahead_first(repo):
    long = "def long():\n    return first + second + third + fourth\n"
    repo.commit(
        {"a.md": "Some words.\n", "tests/test_b.py": function("test_it"), "z.py": function("short") + long}
    )
    index = load_index(Runtime.open(repo.path), NO_TIME_LIMITS)
    corpus = index.discovery.corpus
    assert [corpus.chunk(n).symbol for n in likeliest_chunks(index.scope, corpus, 2)] == ["long", "short"]


@pytest.mark.model
def test_little_is_embedded_unasked_and_more_once_a_question_has_waited(repo, model, monkeypatch):
    monkeypatch.setattr(warm, "CHUNKS_UNASKED", 2)
    repo.commit({"a.py": "".join(map(function, ("one", "two", "three", "four", "five")))})
    warm.warm(Runtime.open(repo.path))
    embedded = spy_on(monkeypatch, Embedder, "embed")
    ask("Which is the first?", repo.path)
    assert len(embedded) == 1 + 3
    repo.commit({"b.py": "".join(map(function, ("six", "seven", "eight")))})
    warm.warm(Runtime.open(repo.path))
    embedded.clear()
    ask("Which is the last?", repo.path)
    assert len(embedded) == 1


def start_server(repo):
    server = subprocess.Popen(
        ["agent-hooks", "mcp"], cwd=repo.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    print(json.dumps({"id": 1, "method": "tools/list"}), file=server.stdin, flush=True)
    assert "lecter" in server.stdout.readline()
    return server


def read_proc(pid, name):
    try:
        return Path("/proc", str(pid), name).read_text()
    except OSError:
        return ""


def embedders(server):
    """The ids of its children that have loaded the model."""
    tasks = os.listdir(f"/proc/{server.pid}/task")
    children = [pid for task in tasks for pid in read_proc(server.pid, f"task/{task}/children").split()]
    return [int(pid) for pid in children if "onnxruntime" in read_proc(pid, "maps")]


@on_linux
@pytest.mark.model
def test_one_process_embeds_at_low_priority_until_its_session_ends_and_then_another(repo, model):
    body = "".join(f"    step_{n}(word_{n})\n" for n in range(30))
    repo.commit({f"{n}.py": "".join(f"def job_{n}_{m}():\n{body}" for m in range(100)) for n in range(20)})
    subprocess.run(
        ["agent-hooks", "enable", "evidence", "--force"], cwd=repo.path, capture_output=True, check=True
    )
    with start_server(repo) as first:
        [child] = wait_for(lambda: embedders(first))
        assert os.getpriority(os.PRIO_PROCESS, child) == 19
        os.kill(child, signal.SIGSTOP)  # or a fast machine would finish the work while this test waits
        with start_server(repo) as second:
            wait_for(lambda: "_sqlite3" in read_proc(second.pid, "maps"))
            time.sleep(2)
            assert not embedders(second)
            assert "numpy" not in read_proc(first.pid, "maps") + read_proc(second.pid, "maps")
            os.kill(child, signal.SIGCONT)
            first.kill()
            wait_for(lambda: not read_proc(child, "maps"))
            [successor] = wait_for(lambda: embedders(second))
        wait_for(lambda: not read_proc(successor, "maps"))
    assert len(symbols(repo)) == 2000
    vectors = vector_store(Runtime.open(repo.path)).path
    assert vectors.stat().st_size < 2000 * 768, "both were stopped before they had finished"
