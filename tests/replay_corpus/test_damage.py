"""Cut, glued, wrongly typed and oversized input, for every reader."""

import copy
import gzip

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from replay_corpus import read_corpus, stream

ODD_VALUES = st.sampled_from(
    [
        None,
        True,
        0,
        -1,
        1.5,
        1e300,
        10**30,
        "",
        "x",
        "\0",
        "0001-01-01T00:00:00Z",
        [],
        [None],
        [{}],
        {},
        {"type": []},
    ]
)


@pytest.fixture
def beside_a_good_log(logs, tmp_path):
    """Read some bytes, check that they cost the log beside them nothing, and give their sessions."""
    logs.id = "good"
    good = logs.write([logs.line("user", "Hello")], "good.jsonl")

    def read(data):
        corpus = read_corpus(tmp_path / "empty", [logs.write(data), good], cache=tmp_path / "cache")
        assert "good" in [session.id for session in corpus]
        assert bool(corpus.problems) == bool(corpus.skipped.keys() - {"empty session"})
        return corpus, [session for session in corpus if session.id != "good"]

    return read


@settings(max_examples=20)
@given(data=st.data())
def test_a_cut_log_gives_a_prefix_of_its_calls_and_is_explained(story, logs, beside_a_good_log, data):
    whole = logs.encode(story)
    cut = whole[: data.draw(st.integers(1, len(whole) - 2))]
    names = [call.name for call in beside_a_good_log(whole)[1][0].calls]
    corpus, sessions = beside_a_good_log(cut)
    read = [call.name for session in sessions for call in session.calls]
    assert read == names[: len(read)]
    assert corpus.skipped or cut.rstrip().endswith(b"}")


@settings(max_examples=10)
@given(data=st.data())
def test_glued_lines_lose_nothing(story, logs, beside_a_good_log, data):
    lines = logs.encode(story).splitlines()
    glued = b"".join(line + data.draw(st.sampled_from([b"\n", b""])) for line in lines)
    corpus, sessions = beside_a_good_log(glued)
    assert (sessions, corpus.skipped) == (beside_a_good_log(logs.encode(story))[1], {})


@pytest.mark.parametrize("format", ["claude_code", "codex", "pi", "gemini_lines", "neutral"])
@settings(max_examples=20)
@given(data=st.data())
def test_a_record_glued_to_a_cut_one_is_saved(format, logs, beside_a_good_log, data):
    logs.id, logs.serial = "s1", 0
    lines = logs.encode(getattr(logs, format)()).splitlines(keepends=True)
    at = data.draw(st.integers(1, len(lines) - 1))
    stump = lines[at][: data.draw(st.integers(1, len(lines[at]) - 2))]
    corpus, sessions = beside_a_good_log(b"".join([*lines[:at], stump, *lines[at:]]))
    assert f"log.jsonl:{at + 1}: " in corpus.problems[0]
    assert (sessions, corpus.skipped) == (beside_a_good_log(b"".join(lines))[1], {"broken line": 1})


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


@settings(max_examples=40)
@given(data=st.data())
def test_a_wrongly_typed_field_costs_at_most_its_record(story, logs, beside_a_good_log, data):
    changed = copy.deepcopy(story)
    whole = changed if isinstance(changed, list) else changed["messages"]
    holder, key = data.draw(st.sampled_from(list(places(whole))[1:]))
    holder[key] = data.draw(ODD_VALUES)
    corpus, sessions = beside_a_good_log(logs.encode(changed))
    assert sum(len(session.calls) for session in sessions) >= 3 or "unknown format" in corpus.skipped


def test_unknown_record_types_are_not_problems(logs, beside_a_good_log):
    logs.id = "s1"
    odd = [{"type": "new-kind", "message": 7, "timestamp": 1}, {"type": "summary", "leafUuid": "u"}]
    corpus, (session,) = beside_a_good_log(logs.encode(odd + logs.claude_code()))
    assert (len(session.calls), corpus.skipped) == (4, {})


def test_a_line_of_endless_records_is_cut_off(logs, beside_a_good_log):
    logs.id = "s1"
    corpus, (session,) = beside_a_good_log(logs.encode(logs.claude_code()) + b"{}" * 1_000_000)
    assert len(session.calls) == 4 and "limit of 1,000 records" in corpus.problems[0]


def test_half_an_emoji_and_bad_bytes_keep_their_record(logs, read):
    line = logs.encode([logs.line("user", "A B")])
    assert read(line.replace(b"A B", b"\\ud83d \xff")).prompt == "\ufffd \ufffd"


@pytest.mark.parametrize(("depth", "skipped"), [(200, {}), (200_000, {"broken line": 1})])
def test_nesting(depth, skipped, logs, beside_a_good_log):
    logs.id = "s1"
    data = logs.encode(logs.claude_code()).replace(b'"greet"', b"[" * depth + b"]" * depth)
    corpus, (session,) = beside_a_good_log(data)
    assert (session.edited, corpus.skipped) == (["src/app.py"], skipped)


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_limits_hold_after_decompression(compress, logs, beside_a_good_log, monkeypatch):
    monkeypatch.setattr(stream, "MAX_LINE_BYTES", 10_000)
    monkeypatch.setattr(stream, "MAX_LOG_BYTES", 100_000)
    logs.id = "s1"
    first, *rest = logs.encode(logs.claude_code()).splitlines(keepends=True)
    corpus, (session,) = beside_a_good_log(compress(b"".join([first, b"x" * 50_000 + b"\n", *rest])))
    assert (len(session.calls), corpus.skipped) == (4, {"line too long": 1})
    corpus, sessions = beside_a_good_log(compress(first + b" " * 1_000_000))
    assert (sessions, corpus.skipped) == ([], {"log too large": 1})


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_a_cut_archive_is_reported(compress, logs, beside_a_good_log):
    logs.id = "s1"
    corpus, _ = beside_a_good_log(compress(logs.encode(logs.claude_code()))[:-30])
    assert "damaged archive" in corpus.skipped
