import json
import os
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from support import command

from replay_corpus import corpus as corpus_module
from replay_corpus import read_corpus
from replay_corpus.sessions import parse as parse_module


@pytest.fixture
def many(logs):
    for number in range(10):
        logs.id = f"s{number}"
        logs.write(logs.claude_code(), f"{9 - number}.jsonl")
    return [logs.folder]


def test_sessions_come_in_start_order_and_since_cuts_them(many, project):
    corpus = read_corpus(project.path, many)
    assert [session.id for session in corpus] == [f"s{number}" for number in range(10)]
    assert list(pickle.loads(pickle.dumps(corpus))) == list(corpus)
    late = read_corpus(project.path, many, since=corpus.summaries[7].started.replace(tzinfo=None))
    assert (late.summaries, late.tool_calls) == (corpus.summaries[7:], 12)


def test_an_executor_gives_the_same_corpus(many, project, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_module, "BATCH_LOGS", 1)
    steps = []
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        spread = read_corpus(
            project.path,
            many,
            cache=tmp_path / "cache",
            executor=pool,
            progress=lambda *step: steps.append(step),
        )
    assert list(spread) == list(read_corpus(project.path, many))
    assert steps == [(done, 10) for done in range(1, 11)]


def test_only_a_changed_log_is_parsed_again(many, logs, project, tmp_path, monkeypatch):
    cache = tmp_path / "cache"
    before = read_corpus(project.path, many, cache=cache).summaries
    parsed, parse = [], parse_module.parse
    monkeypatch.setattr(
        parse_module, "parse", lambda source, cache: parsed.append(source) or parse(source, cache)
    )
    with (logs.folder / "0.jsonl").open("ab") as file:
        file.write(logs.encode(logs.edit("src/lib.py")))
    after = read_corpus(project.path, many, cache=cache)
    assert (list(after)[-1].edited, len(parsed)) == (["src/app.py", "src/lib.py"], 1)
    assert after.summaries[:9] == before[:9] and after.summaries[9].fingerprint != before[9].fingerprint

    head = project.commit()
    moved = read_corpus(project.path, many, cache=cache).summaries[0]
    assert (moved.base_commit, len(parsed)) == (head, 1) and moved.fingerprint != before[0].fingerprint
    if os.name == "posix":
        assert {path.stat().st_mode & 0o077 for path in (cache, *cache.iterdir())} == {0}


DAMAGE = {
    "cut": lambda data: data[: len(data) // 2],
    "emptied": lambda data: b"",
    "flipped": lambda data: data.replace(b"app.py", b"opp.py"),
    "overwritten": lambda data: data[:32] + b"\xff" * 99,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_heals(damage, many, project, tmp_path, monkeypatch):
    cache = tmp_path / "cache"
    expected = list(read_corpus(project.path, many, cache=cache))
    sound = {path: path.read_bytes() for path in cache.iterdir()}
    for path, data in sound.items():
        path.write_bytes(DAMAGE[damage](data))
    assert list(read_corpus(project.path, many, cache=cache)) == expected
    monkeypatch.setattr(parse_module, "parse", None)
    assert list(read_corpus(project.path, many, cache=cache)) == expected


def test_a_cache_may_vanish_or_be_unwritable(many, project, tmp_path):
    cache = tmp_path / "cache"
    corpus = read_corpus(project.path, many, cache=cache)
    expected = list(corpus)
    shutil.rmtree(cache)
    cache.write_text("in the way")
    assert list(corpus) == list(read_corpus(project.path, many, cache=cache)) == expected


def test_the_sessions_command(logs, project):
    log = logs.write(logs.encode(logs.claude_code()) + b"{cut\n")
    logs.write(b"notes", "notes.txt")
    done = command("agent-hooks", "sessions", logs.folder, "--repo", project.path, "--json")
    assert json.loads(done.stdout) == {
        "id": "s1",
        "log": str(log),
        "host": "claude-code",
        "started": "2026-02-01T00:00:01Z",
        "base_commit": project.git("rev-parse", "HEAD"),
        "prompt": "Rename greet to welcome",
        "prompt_kind": "typed",
        "tool_calls": 4,
        "searches": 1,
        "steps": 5,
        "exploring_steps": 2,
        "finds": 1,
        "tokens": None,
        "main_tokens": None,
        "model_calls": 5,
        "version": "",
        "cost": None,
        "errors": 1,
        "read": ["src/app.py"],
        "edited": ["src/app.py"],
    }
    assert "log.jsonl:12: not JSON" in done.stderr and "unknown format (1)" in done.stderr


def test_the_table_keeps_text_inert(logs, project):
    log = logs.write([logs.line("user", "[bold]\x1b[2J\nhi")])
    assert "[bold]\\x1b[2J hi" in command("agent-hooks", "sessions", log, cwd=project.path).stdout
    assert "No sessions" in command("agent-hooks", "sessions", cwd=project.path).stdout
    assert "Claude Code" in command("agent-hooks", "sessions", "README.md", cwd=project.path, status=2).stderr


def test_deepening_a_clone_gives_its_cached_sessions_their_base(project, logs, tmp_path):
    base = project.git("rev-parse", "HEAD")
    project.commit({"README.md": "later"})
    clone, log = tmp_path / "clone", logs.write(logs.codex(git={"commit_hash": base}))
    project.now = logs.now.replace(year=2027)
    project.commit()
    project.git("clone", "-q", "--depth=1", project.path.as_uri(), str(clone))

    def found():
        return read_corpus(clone, [log], cache=tmp_path / "cache").summaries[0].base_commit

    assert found() is None
    project.git("-C", str(clone), "fetch", "-q", "--unshallow")
    assert found() == base


def test_sessions_from_before_the_date_are_counted(project, logs):
    corpus = read_corpus(project.path, [logs.write(logs.codex())], since=logs.now)
    assert (len(corpus), corpus.skipped) == (0, {"session from before the date": 1})
