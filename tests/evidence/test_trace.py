import json
from pathlib import Path

import jsonschema
import msgspec
import pytest
from odd_repos import ignored_package
from support import command

import evidence
from agent_hooks import InputError
from agent_hooks.plugin import Runtime
from evidence.trace import format as trace_format
from evidence.trace.format import read_trace
from evidence.trace.replay import Divergence, replay
from evidence.trace.show import tell
from evidence.trace.verify import check_all

FROZEN = Path(__file__).with_name("trace-1.json")
"""Written by the first release. It must open and replay in every later one."""
SCHEMA = json.loads(Path(evidence.__file__).with_name("trace.schema.json").read_text())
QUESTION = "How is an order placed and charged?"


@pytest.fixture
def edited(tmp_path):
    def edit(change):
        document = json.loads(FROZEN.read_text())
        change(document)
        (tmp_path / "edited.json").write_text(json.dumps(document))
        return tmp_path / "edited.json"

    return edit


def test_a_replay_prints_the_same_bytes_with_no_source_and_no_judge(shop, tmp_path):
    file = tmp_path / "t.json"
    asked = command(
        "agent-hooks", "ask", QUESTION, "--repo", shop, "--json", "--trace", file, "--max-bytes", 400
    )
    jsonschema.validate(json.loads(file.read_text()), SCHEMA)
    shop.rename(tmp_path / "elsewhere")
    replayed = command("agent-hooks", "trace", "replay", file, "--json")
    assert replayed.stdout == asked.stdout
    assert "not that the answer is right" in replayed.stderr


@pytest.mark.parametrize("version", [2, 3])
def test_a_stored_trace_replays_and_prints_its_packet_as_it_was_stored(version):
    file = FROZEN.with_name(f"trace-{version}.json")
    jsonschema.validate(json.loads(file.read_text()), SCHEMA)
    trace = read_trace(file)
    assert (trace.mode, replay(trace)) == ("ranked", trace.packet)
    assert trace.packet.more
    assert trace.packet.left_out
    stored = json.dumps(json.loads(file.read_text())["packet"], indent=1)
    assert trace_format.packet_json(trace.packet, trace.format) == stored


def test_the_first_format_still_replays_and_is_told():
    jsonschema.validate(json.loads(FROZEN.read_text()), SCHEMA)
    trace = read_trace(FROZEN)
    assert replay(trace) == trace.packet
    story = command("agent-hooks", "trace", "show", FROZEN).stdout
    for words in (
        QUESTION,
        "7. pack",
        "packed",
        "cut in packing",
        "rejected after reading",
        "below the shortlist",
    ):
        assert words in story


def test_the_schema_has_every_field_and_no_other():
    def fields(schema):
        return {name: set(shape["properties"]) for name, shape in schema["$defs"].items()}

    made = fields(msgspec.json.schema(trace_format.Trace))
    assert made == fields(SCHEMA) | {"Trace": set(SCHEMA["properties"])}


def last_body(document):
    return document["observations"][-1]


@pytest.mark.parametrize(
    ("change", "step"),
    [
        (lambda trace: trace["budgets"].update(candidates=2), "1 .discover"),
        (
            lambda trace: (
                trace["budgets"].update(candidates=2) or trace["steps"][0].update(candidates=[0, 1])
            ),
            "1 .discover",
        ),
        (lambda trace: trace["readings"].insert(0, trace["readings"][0] | {"text": "forged"}), "5 .read"),
        (
            lambda trace: [trace[key].append(trace[key][-1]) for key in ("observations", "judgments")],
            "6 .filter",
        ),
        (lambda trace: trace["steps"][0].update(judge="jev"), "1 .discover.*judge"),
        (lambda trace: trace["observations"][0].update(text="other"), "2 .observe"),
        (lambda trace: trace["candidates"][0]["reference"].update(path="other.py"), "2 .observe"),
        (lambda trace: trace["judgments"][0].update(keep=False), "3 .judge"),
        (lambda trace: trace["judgments"][0].update(score=0), "4 .shortlist"),
        (lambda trace: trace["readings"][0].update(text=trace["readings"][0]["text"].upper()), "5 .read"),
        (lambda trace: trace["readings"].pop(), "5 .read"),
        (lambda trace: last_body(trace).update(text="other"), "6 .filter"),
        (lambda trace: trace["judgments"][-1].update(keep=True), "6 .filter"),
        (lambda trace: trace["budgets"].update(max_bytes=5000), "7 .pack"),
        (lambda trace: trace["packet"]["citations"][0].update(text="forged\n"), "7 .pack"),
        (lambda trace: trace["packet"].update(weak=True), "7 .pack"),
        (lambda trace: trace["steps"].pop(), "7 .pack"),
    ],
)
def test_a_replay_names_the_first_step_that_differs(edited, change, step):
    trace = read_trace(edited(change))
    with pytest.raises(Divergence, match=f"^step {step}"):
        replay(trace)
    assert list(tell(trace))


def test_a_budget_may_be_any_whole_number(edited):
    trace = read_trace(edited(lambda trace: trace["budgets"].update(candidates=10**30)))
    assert replay(trace) == trace.packet


def test_a_replay_that_differs_exits_with_1(edited):
    file = edited(lambda trace: trace["budgets"].update(shortlist=1))
    assert "step 4 (shortlist) differs" in command("agent-hooks", "trace", "replay", file, status=1).stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda trace: trace.update(format=4, steps="new"), "newer release"),
        (lambda trace: trace.pop("packet"), "packet"),
        (lambda trace: trace["judgments"].pop(), "judgments for"),
        (lambda trace: trace["judgments"][0].update(score=float("nan")), "score"),
        (lambda trace: trace["steps"][3]["candidates"].append(999), "no candidate 999"),
        (lambda trace: trace["readings"][0].update(text="日", encoding="latin-1"), "encode"),
    ],
)
def test_a_damaged_trace_is_refused_with_its_cause(edited, change, cause):
    with pytest.raises(InputError, match=cause):
        read_trace(edited(change))


@pytest.mark.parametrize("text", ["", "[]", "{", "[" * 100_000, "x" * 200_001])
def test_what_is_no_trace_is_refused(tmp_path, monkeypatch, text):
    monkeypatch.setattr(trace_format, "MAX_TRACE_BYTES", 200_000)
    (tmp_path / "t.json").write_text(text)
    with pytest.raises(InputError, match=r"not a trace|larger than the limit"):
        read_trace(tmp_path / "t.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_trace_saved_on_windows_is_the_same_trace(tmp_path, encoding):
    (tmp_path / "t.json").write_bytes(FROZEN.read_text().replace("\n", "\r\n").encode(encoding))
    assert read_trace(tmp_path / "t.json") == read_trace(FROZEN)


def test_verify_tells_what_became_of_each_citation(shop, tmp_path, scripted):
    named = [
        "shop/mail.py",
        "shop/orders.py::charge_card",
        "shop/stock.py::__exit__",
        "web/retry.js",
        "README.md:1",
    ]
    evidence.ask(QUESTION, shop, judge=scripted(), candidates=named, trace=tmp_path / "t.json")
    assert "All 5 citations hold" in command("agent-hooks", "trace", "verify", tmp_path / "t.json").stdout
    for path, change in {
        "shop/mail.py": lambda text: text + "# more\n",
        "shop/orders.py": lambda text: "import os\n" + text,
        "shop/stock.py": lambda text: text.replace("unlock", "open"),
    }.items():
        (shop / path).write_bytes(change((shop / path).read_text()).encode())
    (shop / "web/retry.js").unlink()
    lines = command("agent-hooks", "trace", "verify", tmp_path / "t.json", status=1).stdout.splitlines()
    assert sorted(" ".join(line.split()) for line in lines) == [
        "changed shop/stock.py:8-9 Reservation.__exit__",
        "gone web/retry.js:1-4 backoffDelay",
        "intact shop/mail.py:1-2 deliver",
        "moved shop/orders.py:16-19 charge_card (now at line 17)",
        "same README.md:1-3 Shop",
    ]


@pytest.mark.parametrize(
    ("today", "state"),
    [
        ("{}", "same"),
        ("{}\n", "intact"),
        ("{}\r\nmore = 1\r\n", "intact"),
        ("{}00", "changed"),
        ("{}00\n{}", "moved"),
    ],
)
def test_verify_compares_whole_lines_where_the_file_had_no_last_ending(tmp_path, today, state):
    source = "def order_limit():\n    return 1"
    (tmp_path / "a.py").write_bytes(source.encode())
    citations = evidence.ask(QUESTION, tmp_path).citations
    (tmp_path / "a.py").write_bytes(today.format(source, source).encode())
    assert [check.state for check in check_all(Runtime.open(tmp_path), citations)] == [state]


def test_verify_finds_a_package_that_its_repository_ignores(tmp_path):
    evidence.ask("post an entry", ignored_package(tmp_path).path, trace=tmp_path / "t.json")
    assert (
        "same    node_modules/pkg/core.py"
        in command("agent-hooks", "trace", "verify", tmp_path / "t.json").stdout
    )


def test_verify_reads_nothing_outside_the_root(shop, edited):
    def escape(trace):
        trace["packet"]["citations"] = [trace["packet"]["citations"][0] | {"path": "../shop/orders.py"}]

    printed = command("agent-hooks", "trace", "verify", edited(escape), "--repo", shop / "web", status=1)
    assert printed.stdout.startswith("gone")
