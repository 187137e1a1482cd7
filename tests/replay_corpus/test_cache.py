"""What the cache of parsed logs may hold, and for how long. The secrets are made up."""

import json
import shutil
import sqlite3
import struct
import zlib
from contextlib import closing

import pytest

from agent_hooks.base.caches import prune_caches
from agent_hooks.base.dirs import cache_dir
from replay_corpus import read_corpus
from replay_corpus.base.store import Store
from replay_corpus.cache import Cache

KEY = "sk-ant-" + "api03-MADEUPmadeup0123456789"
WORDS = b"Rename greet to welcome"


def stored(cache):
    return b"".join(path.read_bytes() for path in cache.iterdir())


def test_no_text_of_a_session_keeps_a_secret(logs, project, tmp_path):
    log = logs.write(
        [
            logs.line("user", f"Use {KEY}"),
            *logs.use("Bash", {"command": f"grep -r {KEY} src"}, "DB_PASSWORD=swordfish"),
            *logs.use("Bash", {"command": "ls; cat token.txt"}, f"README.md\n{KEY}"),
            *logs.use(
                "mcp__db__open", {"login": {"password": "swordfish"}, "args": ["--token", "swordfish"]}
            ),
            *logs.use("Task", {"prompt": f"Try {KEY}"}, f"{KEY} works"),
            logs.line("assistant", [{"type": "text", "text": f"I used {KEY}"}]),
            logs.line("assistant", [{"type": "text", "text": f"401 {KEY}"}], isApiErrorMessage=True),
        ]
    )
    first, cached = (list(read_corpus(project.path, [log], cache=tmp_path / "cache")) for _ in range(2))
    assert first == cached == list(read_corpus(project.path, [log]))
    assert (first[0].prompt, first[0].calls[0].result) == ("Use <secret>", "DB_PASSWORD=<secret>")
    assert b"MADEUP" not in stored(tmp_path / "cache") and b"swordfish" not in stored(tmp_path / "cache")


@pytest.mark.parametrize(
    "name", ["appsettings.Production.json", ".pgpass", "deploy/userlist.txt", "config/db.php", "app.yml.bak"]
)
def test_no_text_of_a_settings_file_is_kept(read, logs, project, name):
    path, line = str(project.path / name), "db:5432:app:swordfish"
    calls = [
        ("Read", {"file_path": path}, line),
        ("Bash", {"command": f"cat {name}"}, line),
        ("Grep", {"pattern": "5432", "output_mode": "content"}, f"{name}:1:{line}"),
        ("Edit", {"file_path": path, "old_string": line, "new_string": line}, line),
        ("Bash", {"command": f"echo {line} > {name}"}, ""),
    ]
    session = read([each for call in calls for each in logs.use(*call)])
    assert (session.read, session.edited, session.calls[0].result_size) == ([name], [name], len(line))
    assert "swordfish" not in repr(session)


def test_clipping_leaves_no_part_of_a_secret(logs, read):
    private_key = "-----BEGIN " + "PRIVATE KEY-----\n" + "MIIE/swordfish+ghi/jkl\n" * 60
    outputs = [private_key]
    for length in range(270, 300):
        outputs.append("x\n" * 300 + "DB_PASSWORD=swordfish\n" + "y" * length)
        outputs.append("x" * length + " postgres://a:swordfish@db\n" + "y\n" * 300)
    session = read([line for output in outputs for line in logs.use("Bash", {"command": "env"}, output)])
    assert [call.result for call in session.calls if "sword" in call.result or "fish" in call.result] == []


@pytest.mark.parametrize("fate", ["deleted", "rewritten"])
def test_a_logs_entry_goes_with_it_when_any_repository_is_read(fate, logs, project, tmp_path):
    cache, log = tmp_path / "cache", logs.write(logs.claude_code())
    kept = logs.write([logs.line("user", "Another task", sessionId="s2")], "kept.jsonl")
    read_corpus(project.path, [log, kept], cache=cache)
    assert WORDS in stored(cache)
    log.unlink() if fate == "deleted" else log.write_text("")
    (tmp_path / "other").mkdir()
    read_corpus(tmp_path / "other", cache=cache)
    assert WORDS not in stored(cache) and b"Another task" in stored(cache)


def test_pruning_forgets_deleted_logs(logs, project):
    cache, log = cache_dir() / "corpus", logs.write(logs.claude_code())
    corpus = read_corpus(project.path, [log], cache=cache)
    outcomes, key = (
        Store(cache_dir() / "outcomes/app.sqlite"),
        corpus.key_prefix(corpus.summaries[0]) + "genome",
    )
    outcomes.put_many({key: WORDS, "a key that names no log": WORDS})
    prune_caches(1000)
    assert outcomes.list_keys() == [key]
    log.unlink()
    prune_caches(1000)
    assert WORDS not in outcomes.path.read_bytes()
    assert WORDS not in stored(cache) and b"log.jsonl" not in stored(cache)


def test_a_session_deleted_from_a_database_is_forgotten(project, tmp_path):
    cache, database = tmp_path / "cache", tmp_path / "opencode.db"
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        connection.executescript("""
            CREATE TABLE session_v2 (id, directory, project_id, parent_id, time_updated);
            CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);
        """)
        for id in ("one", "two"):
            connection.execute("INSERT INTO session_v2 VALUES (?, '/p', 'p', NULL, 1)", [id])
            row = [id, id, json.dumps({"text": f"Task {id}"})]
            connection.execute("INSERT INTO session_message VALUES (?, ?, 'user', 1, 1, 1, ?)", row)
        assert len(read_corpus(project.path, [database], cache=cache)) == 2
        connection.execute("DELETE FROM session_v2 WHERE id = 'one'")
    Cache(cache).forget_deleted_logs()
    assert b"Task one" not in stored(cache) and b"Task two" in stored(cache)


def test_logs_in_git_are_forgotten_with_their_clone(logs, project, tmp_path):
    cache, clone = tmp_path / "cache", tmp_path / "clone"
    project.git("checkout", "-qb", "entire/checkpoints/v1")
    project.commit({"ab/0123456789/0/full.jsonl": logs.encode(logs.claude_code()).decode()})
    shutil.copytree(project.path, clone)
    read_corpus(clone, cache=cache)
    Cache(cache).forget_deleted_logs()
    assert WORDS in stored(cache)
    clone.rename(tmp_path / "gone")
    Cache(cache).forget_deleted_logs()
    assert WORDS not in stored(cache)


def test_the_unmasked_files_of_earlier_releases_are_deleted_and_no_others(project, tmp_path):
    cache = tmp_path / "cache"
    cache.mkdir()
    (cache / ("a" * 32)).write_bytes(bytes(32) + struct.pack("<QI", len(WORDS), zlib.crc32(WORDS)) + WORDS)
    (cache / ("b" * 32)).write_bytes(b"a file of the user's " * 9)
    read_corpus(project.path, cache=cache)
    assert not (cache / ("a" * 32)).exists() and (cache / ("b" * 32)).exists()
