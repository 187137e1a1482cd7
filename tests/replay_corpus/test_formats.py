import gzip
import json
import sqlite3
from contextlib import closing

import pytest
import zstandard
from support import command

from replay_corpus import CorpusError, ModelError, Recorder, read_corpus


def test_every_format_tells_the_same_story(story, read, project):
    session = read(story)
    (turn,) = session.turns
    assert (session.id, session.prompt, session.prompt_kind) == ("s1", "Rename greet to welcome", "typed")
    assert session.base_commit == project.git("rev-parse", "HEAD")
    assert session.read == session.edited == ["src/app.py"]
    assert [call.failed for call in turn.calls] == [False, False, True, False]
    assert [(search.query, search.files) for search in turn.calls[0].searches] == [("greet", ("src/app.py",))]
    assert turn.errors == (ModelError(message="529 Overloaded", status=529),)
    assert turn.reply == "Done ✓"


SAVED_AS = {
    "gzip": gzip.compress,
    "zstd": lambda data: zstandard.compress(data[:99]) + zstandard.compress(data[99:]),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf and blank lines": lambda data: b"\r\n" + data.replace(b"\n", b"\r\n \r\n"),
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "utf-16-be in gzip": lambda data: gzip.compress(data.decode().encode("utf-16-be")),
    "one line": lambda data: data.replace(b"\n", b""),
}


@pytest.mark.parametrize("saved", SAVED_AS)
def test_how_a_log_was_saved_changes_nothing(story, saved, logs, read, project):
    clean = read(story)
    corpus = read_corpus(project.path, [logs.write(SAVED_AS[saved](logs.encode(story)))])
    assert (list(corpus), corpus.skipped) == ([clean], {})


@pytest.mark.parametrize("content", [b"hello\n", b'{\n  "name": "x"\n}\n', b"[1]", bytes(range(256))])
def test_an_unknown_file_gets_the_known_formats(content, logs, project):
    with pytest.raises(CorpusError, match=r"log\.jsonl.*Claude Code, Codex, pi, opencode, Gemini CLI"):
        read_corpus(project.path, [logs.write(content)])


def test_a_missing_path_is_refused(project, tmp_path):
    with pytest.raises(CorpusError, match="nowhere does not exist"):
        read_corpus(project.path, [tmp_path / "nowhere"])


def store(database, export, parent=None):
    id = export["info"]["id"]
    database.execute(
        "INSERT INTO session VALUES (?, 'global', ?, ?, 1)", [id, parent, export["info"]["directory"]]
    )
    for number, message in enumerate(export["messages"]):
        row = [f"{id}-{number}", id, number, json.dumps(message["info"])]
        database.execute("INSERT INTO message VALUES (?, ?, ?, 1, ?)", row)
        for part in message["parts"]:
            database.execute("INSERT INTO part VALUES ('p', ?, ?, ?, ?)", [*row[:3], json.dumps(part)])


@pytest.fixture
def database(home):
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE session (id, project_id, parent_id, directory, time_updated);
            CREATE TABLE message (id, session_id, time_created, time_updated, data);
            CREATE TABLE part (id, message_id, session_id, time_created, data);
        """)
        yield connection


def test_opencodes_database_is_read_while_in_use(database, logs, project, read, tmp_path):
    store(database, logs.opencode())  # another project's
    logs.root, logs.id = str(project.path), "ours"
    export = logs.opencode()
    store(database, export)
    store(database, export | {"info": export["info"] | {"id": "ours-forked"}})
    (session,) = read_corpus(project.path, cache=tmp_path / "cache")
    assert session.turns == read(export).turns

    logs.id = "child"
    store(database, logs.opencode(), parent="ours")
    database.execute("BEGIN IMMEDIATE")
    database.execute("DELETE FROM part")
    (session,) = read_corpus(project.path, cache=tmp_path / "cache")
    assert [call.subagent for call in session.calls] == [False] * 4 + [True] * 4


def test_a_closed_database_is_left_as_it_was(database, logs, project, home):
    store(database, logs.opencode())
    database.execute("INSERT INTO part VALUES ('p', 's1-1', 's1', 9, '{cut')")
    database.close()
    folder = home / ".local/share/opencode"
    corpus = read_corpus(project.path, [folder])
    assert (corpus.tool_calls, corpus.skipped) == (4, {"wrongly typed record": 1})
    assert [path.name for path in folder.iterdir()] == ["opencode.db"]


def test_a_recorded_loop_is_read_back(project, tmp_path):
    log, first = tmp_path / "new/loop.jsonl", project.git("rev-parse", "HEAD")
    recorder = Recorder(log, repo=project.path)
    recorder.prompt("Fix it \ud83d")
    recorder.tool_call("bash", {"command": "cat src/lib.py", "odd": {1, 2}}, b"x")
    recorder.model_error(RuntimeError("too long"), 400)
    recorder.compaction()
    recorder.tool_call("look", searches={"greet": [project.path / "src/app.py"]}, edits="src/app.py")
    recorder.reply("Done")
    second = project.commit()
    Recorder(log, repo=project.path).prompt("Again")

    one, two = read_corpus(project.path, [log])
    assert (one.base_commit, two.base_commit, two.prompt) == (first, second, "Again")
    assert (one.prompt, one.read, one.edited) == ("Fix it \ufffd", ["src/lib.py"], ["src/app.py"])
    assert one.calls[1].searches[0].files == ("src/app.py",)
    assert one.turns[0].errors == (ModelError(message="too long", status=400, followed="shrink_worked"),)


FROZEN_VERSION_1 = b"""\
{"type":"session","time":"2026-02-01T09:00:00+00:00","format":"agent-hooks-session","version":1,"id":"a","host":"python","cwd":"/p","commit":null}
{"type":"prompt","time":"2026-02-01T09:00:01+00:00","text":"Fix it"}
{"type":"model_error","time":"2026-02-01T09:00:02+00:00","message":"Busy","status":503}
{"type":"tool_call","time":"2026-02-01T09:00:03+00:00","name":"t","input":{},"result":"","failed":false,"reads":["README.md"],"edits":["/p/src/app.py"],"searches":[{"query":"q","files":[]}]}
{"type":"compaction","time":"2026-02-01T09:00:04+00:00"}
{"type":"reply","time":"2026-02-01T09:00:05+00:00","text":"Done"}
"""


def test_version_1_of_the_neutral_format_opens_and_a_newer_one_is_refused(read):
    session = read(FROZEN_VERSION_1)
    assert (session.prompt, session.read, session.edited) == ("Fix it", ["README.md"], ["src/app.py"])
    assert session.turns[0].errors == (ModelError(message="Busy", status=503, followed="retry_worked"),)
    with pytest.raises(CorpusError, match="version 2 is newer"):
        read(FROZEN_VERSION_1.replace(b'"version":1', b'"version":2'))


def test_a_null_count_keeps_its_step(read):
    step = b'{"type":"step","usage":{"input":900,"cache_write":null,"output":40}}\n'
    assert read(FROZEN_VERSION_1 + step).steps[-1].usage.total == 940


def test_a_misspelled_type_is_reported_and_an_unknown_one_is_ignored(project, logs):
    log = logs.write(FROZEN_VERSION_1 + b'{"type":"toolCall"}\n{"type":"mood"}\n')
    corpus = read_corpus(project.path, [log])
    assert corpus.skipped == {"misspelled type": 1}
    assert corpus.problems[0].endswith("""the type 'toolCall' should be "tool_call\"""")


def test_an_empty_log_is_said_to_be_empty(read):
    with pytest.raises(CorpusError, match="the file is empty"):
        read(b"")


@pytest.mark.parametrize(
    ("logged", "message", "status"),
    [
        ("503 400: bill\u2060ing hiccup\u2060", "400: billing hiccup", 400),
        ("context_length_exceeded: Too much\u2060", "Too much", None),
        ("503 Service Unavailable", "503 Service Unavailable", 503),
    ],
)
def test_what_our_extension_adds_to_pis_errors_is_removed(logged, message, status, logs, read):
    session = read([*logs.pi(), logs.entry("assistant", [], stopReason="error", errorMessage=logged)])
    assert session.turns[0].errors[-1] == ModelError(message=message, status=status)


def test_the_hosts_own_logs(shared, repo, tmp_path):
    repo.commit({"app.py": "x"})
    with closing(sqlite3.connect(tmp_path / "opencode.db")) as connection:
        connection.executescript((shared / "data/host-logs/opencode/opencode.db.sql").read_text())
    for log in [*(shared / "data/host-logs").glob("*/*.json*"), tmp_path / "opencode.db"]:
        (session,) = corpus = read_corpus(repo.path, [log])
        assert (session.prompt, session.read, session.edited) == (
            "Rename greet to welcome",
            ["app.py"],
            ["app.py"],
        )
        assert {search.files[0] for call in session.calls for search in call.searches} == {"app.py"}
        assert all(step.usage and step.model for step in session.steps) and session.steps
        assert [error.status for error in session.turns[0].errors][-1:] in ([400], [None], [])
        assert not corpus.skipped


def test_public_samples_agree_with_their_key(shared, repo):
    lines = (shared / "data/sessions/key.jsonl").read_text().splitlines()
    key = {row["session_id"]: row for row in map(json.loads, lines)}
    corpus = read_corpus(repo.path, [shared / "data/sessions/samples"])
    assert (len(corpus), corpus.skipped) == (13, {})
    for summary in corpus.summaries:
        if summary.host != "pi":
            assert summary.tool_calls == key[summary.id]["tool_calls"]
            assert corpus.load(summary).edited == key[summary.id]["edited"], summary.log


def test_a_subagents_brief_is_never_taken_for_the_users_prompt(logs, read):
    export = logs.opencode()
    export["info"]["parentID"] = "elsewhere"
    for log in (
        export,
        logs.gemini_document() | {"kind": "subagent"},
        logs.codex(parent_thread_id="elsewhere"),
    ):
        assert read(log).prompt_kind == "plan"
    assert read(logs.gemini_document() | {"kind": "main"}).prompt_kind == "typed"


def test_numbers_and_nulls_as_other_languages_write_them(read):
    odd = FROZEN_VERSION_1.replace(b'"version":1', b'"version":1.0,"text":null').replace(b"503", b"503.0")
    assert read(odd) == read(FROZEN_VERSION_1)


VERSION_2_TABLES = """
    CREATE TABLE session_v2 (id, project_id, parent_id, directory, time_updated);
    CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);
"""


def store_version_2(database, export):
    id = export["info"]["id"]
    folder = export["info"]["location"]["directory"]
    database.execute("INSERT INTO session_v2 VALUES (?, 'global', NULL, ?, 1)", [id, folder])
    for number, message in enumerate(export["messages"]):
        row = [f"new-{id}-{number}", id, message["type"], number, number, json.dumps(message)]
        database.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, 1, ?)", row)


def test_an_upgraded_database_gives_each_session_once(database, logs, project):
    database.executescript(VERSION_2_TABLES)
    logs.root = str(project.path)
    for logs.id in ("old", "both"):
        store(database, logs.opencode())
    for logs.id in ("both", "new"):
        store_version_2(database, logs.opencode_2())
    corpus = read_corpus(project.path)
    assert ([(each.id, each.tool_calls) for each in corpus.summaries], corpus.skipped) == (
        [("old", 4), ("both", 4), ("new", 4)],
        {},
    )
    database.executescript("DROP TABLE session; DROP TABLE message; DROP TABLE part")
    assert [each.id for each in read_corpus(project.path)] == ["both", "new"]


@pytest.mark.parametrize("change", ["tables", "newer tables", "lines", "record types"])
def test_a_known_store_in_an_unknown_shape_is_reported(change, database, logs, project, home):
    logs.root, logs.folder = str(project.path), home / ".codex/sessions"
    if change == "tables":
        database.execute("ALTER TABLE session RENAME TO chats")
    elif change == "newer tables":
        database.execute("CREATE TABLE session_v3 (id)")
    elif change == "lines":
        logs.write([{"event": "start", "workspace": logs.root}])
    else:
        logs.write([logs.codex()[0], logs.item("entry", role="user", text="Go")])
    done = command("agent-hooks", "sessions", "--repo", project.path)
    assert "unknown format. A newer" in done.stderr or "unknown format (no such table" in done.stderr
    assert "No sessions" not in done.stdout


def test_text_that_an_extension_adds_to_pis_results_is_removed(logs, read):
    story = logs.pi()
    story[3]["message"]["toolName"] = "grep"
    story[3]["message"]["content"].append({"type": "text", "text": "lib.py:1: a hint"})
    assert read(story).calls[0].named == ("src/app.py",)
