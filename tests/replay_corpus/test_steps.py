"""Steps, their usage and subagents, and the patterns that are counted in them."""

import pytest

from replay_corpus import (
    Find,
    LineRange,
    Recorder,
    Search,
    Step,
    ToolCall,
    Usage,
    finds,
    read_corpus,
    search_runs,
    total_usage,
)


def step(kind, *paths):
    effects = {
        "search": {"searches": (Search(query="q", files=paths),)},
        "list": {"listed": paths},
        "read": {"reads": paths},
        "edit": {"edits": paths},
    }
    return Step(calls=(ToolCall(id="1", name=kind, kind=kind, **effects.get(kind, {})),))


def test_a_find_names_a_file_that_is_first_opened_within_two_steps():
    steps = [step("search", "a", "b", "c"), step("read", "a"), step("edit", "b"), step("read", "c")]
    assert finds(steps) == [Find(0, ("a", "b"))]
    assert finds(steps, opened=["a"]) == [Find(0, ("b",))]
    assert finds([step("read", "a"), step("list", "a"), step("read", "a")]) == []
    also_reads = Step(calls=step("search", "a").calls + step("read", "z").calls)
    assert finds([also_reads, step("read", "a")]) == []


def test_a_search_run_starts_at_a_search_of_contents():
    kinds = ["list", "search", "read", "edit", "search", "other", "read", "read", "search", "list"]
    assert search_runs([step(kind) for kind in kinds]) == [range(1, 3), range(8, 10)]
    assert search_runs([step("search"), Step(text="Done"), step("read")]) == []


def test_every_format_gives_the_same_steps(story, read):
    steps = read(story).steps
    assert [[call.kind for call in step.calls] for step in steps] == [
        ["search"],
        ["read"],
        ["edit"],
        ["edit"],
        [],
    ]
    assert (steps[-1].text, finds(steps)) == ("Done ✓", [Find(0, ("src/app.py",))])
    assert all(step.time for step in steps) and total_usage(steps) is None


@pytest.mark.parametrize("ids", [("msg_1", "msg_2"), ("REDACTED", "REDACTED")])
def test_claude_codes_repeated_usage_counts_once(ids, logs, read):
    def of_reply(record, number, output):
        usage = {
            "input_tokens": 1,
            "cache_creation_input_tokens": 20,
            "cache_read_input_tokens": 300 + number,
        }
        record["message"] |= {"id": ids[number], "model": "m", "usage": usage | {"output_tokens": output}}
        return record

    words = of_reply(logs.line("assistant", [{"type": "text", "text": "Looking."}]), 0, 2)
    output = "     7→a\n     8→b\n\n<system-reminder>\nBe careful\n</system-reminder>\n"
    one, two = (
        logs.use("Read", {"file_path": "src/app.py", "offset": 7}, output),
        logs.use("Glob", {}, "src/lib.py"),
    )
    session = read(
        [
            *(words, of_reply(one[0], 0, 2), one[1], of_reply(two[0], 0, 50), two[1]),
            logs.line("system", subtype="compact_boundary"),
            of_reply(logs.line("assistant", "Done"), 1, 4),
            {"type": "cost-state", "totalCostUSD": 0.25},
        ]
    )
    first, last = session.steps
    assert (first.text, first.model, first.usage, first.exploring) == (
        "Looking.",
        "m",
        Usage(1, 20, 300, 50),
        True,
    )
    assert (first.calls[0].ranges, first.calls[0].result_size) == ((LineRange("src/app.py", 7, 8),), 17)
    assert (first.calls[1].listed, first.compacted, last.compacted) == (("src/lib.py",), False, True)
    assert (total_usage(session.steps), session.cost) == (Usage(2, 40, 601, 54), 0.25)


@pytest.mark.parametrize("with_records", [False, True])
def test_codexs_repeated_usage_counts_once(with_records, logs, read):
    used = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 5}

    def counted(number):
        info = {"last_token_usage": used, "total_token_usage": {"input_tokens": 100 * number}}
        event = logs.item("event_msg", type="token_count", info=info)
        return [logs.item("token_usage_record", usage=used)] * with_records + [event, event]

    story = logs.codex()
    search, found, reading, text = story[4:8]
    context = logs.item("turn_context", model="m")
    steps = read(
        [*story[:4], context, search, reading, found, text, *counted(1), story[-2], *counted(2)]
    ).steps
    assert [(len(step.calls), step.model, step.usage) for step in steps] == [
        (n, "m", Usage(40, 0, 60, 5)) for n in (2, 0)
    ]


def test_the_usage_of_pi_opencode_and_gemini(logs, read):
    pi, opencode, gemini = logs.pi(), logs.opencode(), logs.gemini_document()
    pi[2]["message"]["usage"] = {
        "input": 1,
        "cacheWrite": 2,
        "cacheRead": 3,
        "output": 9,
        "cost": {"total": 0.5},
    }
    tokens = {"input": 1, "output": 4, "reasoning": 5, "cache": {"write": 2, "read": 3}}
    opencode["messages"][1]["info"] |= {"tokens": tokens, "cost": 0.5}
    gemini["messages"][2]["tokens"] = {"input": 4, "cached": 3, "output": 4, "thoughts": 5}
    for log in (pi, opencode):
        assert (total_usage(read(log).steps), read(log).cost) == (Usage(1, 2, 3, 9), 0.5)
    assert total_usage(read(gemini).steps) == Usage(1, 0, 3, 9)


@pytest.mark.parametrize("stored", ["embedded", "side chain", "own file", "both"])
def test_a_subagent_has_its_whole_brief_and_its_steps_once(stored, logs, project):
    brief = "Find where greet is used. " * 100 + "Report."
    sent = f"{brief}\n\n<hook_context>\nA map\n</hook_context>"
    prompt = logs.line("user", "Go")
    start, end = logs.use("Agent", {"prompt": sent}, "Found")
    call, side = start["message"]["content"][0]["id"], {"isSidechain": True, "agentId": "a1"}
    work = [logs.line("user", sent, **side), *logs.use("Read", {"file_path": "src/lib.py"}, **side)]
    progress = [
        logs.line("progress", parentToolUseID=call, data={"message": r, "agentId": "a1"}) for r in work
    ]
    between = {"side chain": work, "own file": []}.get(stored, progress)
    if stored in ("own file", "both"):
        logs.write(work, "s1/subagents/agent-a1.jsonl")
    (session,) = read_corpus(project.path, [logs.write([prompt, start, *between, end], "s1.jsonl")])
    (subagent,) = session.turns[0].subagents
    assert (subagent.id, subagent.brief, subagent.call_id) == ("a1", brief, call)
    assert [step.opened for step in subagent.steps] == [("src/lib.py",)]
    assert ([call.subagent for call in session.calls], len(session.steps)) == ([False, True], 1)
    assert "A map" not in str(session)


def test_a_search_keeps_its_limits_and_its_whole_pattern(logs, read):
    long = "word|" * 200
    commands = [
        f"rg -g '*.py' -e '{long}' -e x src docs/README.md",
        "cd src && grep -r x",
        "rg x .",
        "rg x /etc",
    ]
    calls = read([record for command in commands for record in logs.use("Bash", {"command": command})]).calls
    first, *rest = (call.searches[0] for call in calls)
    assert (first.query, first.paths, first.globs) == (f"{long}|x", ("src", "docs/README.md"), ("*.py",))
    assert [(search.paths, search.outside) for search in rest] == [(("src",), False), ((), False), ((), True)]


def test_a_recorder_carries_steps_and_subagents(project, tmp_path):
    log = Recorder(tmp_path / "loop.jsonl", repo=project.path, id="mine")
    log.prompt("Go")
    log.step("Looking", model="m", usage=Usage(1, 2, 3, 4), cost=0.5)
    log.tool_call("files", listed=["src/app.py"])
    log.tool_call("look", ranges=[("src/lib.py", 3, 9)])
    log.subagent("a", "Check the docs")
    log.step(usage=Usage(output=7), cost=0.25, subagent="a")
    log.tool_call("look", reads="README.md", subagent="a")
    log.step(model="m")
    log.reply("Done")
    (session,) = read_corpus(project.path, [tmp_path / "loop.jsonl"])
    first, last = session.steps
    (subagent,) = session.turns[0].subagents
    assert (session.id, session.cost, first.usage, first.exploring) == ("mine", 0.75, Usage(1, 2, 3, 4), True)
    assert (first.calls[0].named, first.calls[1].ranges) == (
        ("src/app.py",),
        (LineRange("src/lib.py", 3, 9),),
    )
    assert (subagent.brief, subagent.steps[0].opened, last.text) == ("Check the docs", ("README.md",), "Done")
