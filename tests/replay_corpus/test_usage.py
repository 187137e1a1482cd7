"""What a bill needs from a log: every model call once, and what each step added to the prompt."""

import json

import pytest

from replay_corpus import Added, Compaction, Recorder, Usage, read_corpus, total_usage


def tokens(read, **more):
    return {"input_tokens": 1, "cache_read_input_tokens": read, "output_tokens": 10, **more}


def reply(logs, read, text="Fine", blocks=(), **more):
    record = logs.line("assistant", [{"type": "text", "text": text}, *blocks], version="2.1.0")
    record["message"] |= {"id": f"msg_{logs.serial:024}", "model": "m", "usage": tokens(read, **more)}
    return record


def copied(record, keep, **fields):
    """A Claude Code record with new ids, and with its message id or its time only if that is to be kept."""
    message = record["message"] | ({} if keep == "id" else {"id": f"{record['message'].get('id')}x"})
    time = {} if keep == "time" else {"timestamp": record["timestamp"].replace("-01T", "-02T")}
    return record | {"uuid": f"{record['uuid']}x", "message": message} | time | fields


def prompt_sizes(project, logs):
    corpus = read_corpus(project.path, [logs.folder])
    return sorted(step.usage.cache_read for session in corpus for step in session.all_steps if step.usage)


@pytest.mark.parametrize("keep", ["id", "time", "neither"])
@pytest.mark.parametrize("kind", ["side question", "fork"])
def test_copied_calls_count_once(kind, keep, logs, project):
    shared = [logs.line("user", "Explain"), reply(logs, 100), logs.line("user", "More"), reply(logs, 200)]
    logs.write([*shared, logs.line("user", "Last"), reply(logs, 300)], "s1.jsonl")
    own = [logs.line("user", "By the way"), reply(logs, 250)]
    if kind == "fork":
        fields = {"sessionId": "s2"} | ({"forkedFrom": {"sessionId": "s1"}} if keep == "neither" else {})
    else:
        fields = {"isSidechain": True, "agentId": "aside_question-1"}
    logs.write([copied(record, keep, **fields) for record in shared + own], "copy.jsonl")
    assert prompt_sizes(project, logs) == [100, 200, 250, 300]


def test_a_session_keeps_the_reply_that_its_longer_fork_lacks(logs, project):
    shared = [logs.line("user", "Explain"), reply(logs, 100), *logs.edit("src/app.py")]
    logs.write([*shared, reply(logs, 200)], "s1.jsonl")
    fork = [*shared, *logs.edit("src/lib.py"), reply(logs, 300)]
    logs.write([record | {"sessionId": "s2"} for record in fork], "s2.jsonl")
    assert prompt_sizes(project, logs) == [100, 200, 300]


def test_the_same_task_run_twice_counts_twice(logs, project):
    for logs.id in ("s1", "s2"):
        logs.write([logs.line("user", "Explain"), reply(logs, 100)], f"{logs.id}.jsonl")
    assert prompt_sizes(project, logs) == [100, 100]


def test_a_codex_fork_counts_only_its_own_calls(logs, project):
    def turn(text, cached):
        info = {"last_token_usage": {"input_tokens": 900, "cached_input_tokens": cached, "output_tokens": 5}}
        return [
            logs.said("user", text),
            logs.said("assistant", "Fine"),
            logs.item("event_msg", type="token_count", info=info),
        ]

    logs.write([logs.item("session_meta", id="a"), *turn("Explain", 100)], "a.jsonl")
    logs.write(
        [logs.item("session_meta", id="b", forked_from_id="a"), *turn("Explain", 100), *turn("More", 200)]
    )
    assert prompt_sizes(project, logs) == [100, 200]


def test_an_advisor_is_a_call_of_its_own_model(logs, read):
    half = {"type": "message", **tokens(50, cache_creation_input_tokens=4)}
    iterations = [half, {"type": "advisor_message", "model": "big", **tokens(0)}, half]
    whole = {
        "input_tokens": 2,
        "output_tokens": 20,
        "cache_creation_input_tokens": 8,
        "iterations": iterations,
    }
    record = reply(logs, 100, cache_creation={"ephemeral_1h_input_tokens": 8}, **whole)
    session = read([logs.line("user", "Explain"), record, record | {"uuid": "again"}])
    assert [(step.model, step.usage) for step in session.all_steps] == [
        *[("m", Usage(1, 4, 50, 10, cache_write_1h=4))] * 2,
        ("big", Usage(1, 0, 0, 10)),
    ]
    assert (session.turns[0].subagents[0].kind, session.version) == ("advisor", "2.1.0")


def test_sizes_are_counted_before_text_is_cut(logs, read):
    results = {"Read": 5000, "Grep": 4000, "Bash": 3000, "WebFetch": 2000}
    calls = [{"type": "tool_use", "id": name, "name": name, "input": {"x": "y" * 992}} for name in results]
    answers = [
        {"type": "tool_result", "tool_use_id": name, "content": "z" * n} for name, n in results.items()
    ]
    thinking = {"type": "thinking", "thinking": "t" * 700}
    records = [
        logs.line("user", "Explain"),
        reply(logs, 100, "Look", [thinking, *calls]),
        logs.line("user", answers),
    ]
    records += [logs.line("user", "s" * 90, isMeta=True), logs.line("user", "More"), reply(logs, 200)]
    records += [
        logs.line(
            "system", subtype="compact_boundary", compactMetadata={"trigger": "manual", "preTokens": 211}
        ),
        logs.line("user", "s" * 9000, isCompactSummary=True),
        reply(logs, 50),
    ]
    steps = read(records).steps
    assert [step.added for step in steps] == [
        Added(prompts=7),
        Added(5000, 4000, 3000, 2000, prompts=94, own_text=4704),
        Added(prompts=9000),
    ]
    assert steps[2].compaction == Compaction(trigger="manual", tokens_before=211, summary_size=9000)


def test_every_format_sorts_what_was_added(story, read):
    if "agent-hooks-session" in json.dumps(story):
        story[2]["result"], story[3]["result"] = "found", "text"
    first, searched, opened = (step.added for step in read(story).steps[:3])
    assert first.prompts >= len("Rename greet to welcome") and first.own_text == 0
    assert searched.searches and searched.own_text and not searched.reads
    assert opened.reads and not opened.searches


@pytest.mark.parametrize("host", ["codex", "pi", "copilot", "opencode"])
def test_the_call_that_wrote_a_summary_is_counted_apart(host, logs, read):
    story, summary = getattr(logs, host)(), "What happened so far"
    if host == "codex":
        used = [
            logs.item("token_usage_record", usage={"input_tokens": n, "output_tokens": 5}) for n in (1, 70)
        ]
        story += [used[0], logs.said("assistant", summary), used[1], logs.item("compacted", message=summary)]
        story += [logs.said("assistant", "Next")]
    elif host == "pi":
        story += [{"type": "compaction", "summary": summary, "usage": {"input": 70, "output": 5}}]
        story += [logs.entry("assistant", "Next")]
    elif host == "copilot":
        used = {"inputTokens": 70, "outputTokens": 5}
        story += [
            logs.event("session.compaction_complete", summaryContent=summary, compactionTokensUsed=used)
        ]
        story += [logs.event("assistant.message", content="Next")]
    else:
        info = {"role": "assistant", "summary": True, "tokens": {"input": 70, "output": 5}}
        story["messages"] += [{"info": info, "parts": [{"type": "text", "text": summary}]}]
        story["messages"] += [{"info": {"role": "assistant"}}]
    session = read(story)
    (side,) = session.turns[0].subagents
    assert (side.kind, side.steps[0].usage) == ("compaction", Usage(input=70, output=5))
    assert session.steps[-1].compaction.summary_size == len(summary)
    assert total_usage(session.all_steps).input == 70 + (host == "codex")


def test_a_recorder_carries_the_same(project, tmp_path):
    log, used = Recorder(tmp_path / "loop.jsonl", repo=project.path, host_version="7"), Usage(1, 2, 3, 4, 2)
    log.prompt("Go")
    log.step("Hm", usage=used, reasoning="abc")
    log.step(model="big", usage=used, advisor=True)
    log.step(usage=used)
    log.compaction("Short", trigger="auto", model="small", usage=used, cost=0.5)
    log.step()
    (session,) = read_corpus(project.path, [tmp_path / "loop.jsonl"])
    assert [(each.kind, each.steps[0].model) for each in session.turns[0].subagents] == [
        ("advisor", "big"),
        ("compaction", "small"),
    ]
    assert (session.version, session.cost, total_usage(session.all_steps)) == (
        "7",
        0.5,
        Usage(4, 8, 12, 16, 8),
    )
    assert session.steps[1].added == Added(own_text=5)
    assert session.steps[2].compaction == Compaction(trigger="auto", tokens_before=6, summary_size=5)
