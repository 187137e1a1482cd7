from replay_corpus import read_corpus


def message(logs, kind, text, **fields):
    return {
        "timestamp": logs.tick(),
        "id": f"m{logs.serial}",
        "type": kind,
        "content": [{"text": text}],
        **fields,
    }


def test_wrapped_shell_output(logs, read):
    def shell(command, output):
        wrapped = f'<untrusted_context source="shell">\nOutput: {output}\nProcess Group PGID: 7\n</untrusted_context>'
        response = {"output": f"{wrapped}\n\n<hook_context>docs/README.md:1:x</hook_context>"}
        call = {"name": "run_shell_command", "args": {"command": command}}
        return message(
            logs, "gemini", "", toolCalls=[call | {"result": [{"functionResponse": {"response": response}}]}]
        )

    session = read(
        [
            *logs.gemini_lines()[:4],
            shell("grep -rn x .", "src/app.py:1:x\nsrc/lib.py:1:x"),
            shell("grep -rn y .", "(empty)\nExit Code: 1"),
            shell("sed -i s/a/ src/app.py", "sed: unterminated command\nExit Code: 1"),
        ]
    )
    found, nothing, _ = session.calls
    assert (found.named, nothing.searches[0].empty, session.edited) == (
        ("src/app.py", "src/lib.py"),
        True,
        [],
    )


def test_a_compaction_adds_no_prompt_and_no_step(logs, read):
    tokens = {"tokens": {"input": 9}}
    session = read(
        [
            logs.gemini_lines()[0],
            message(logs, "user", "Go on"),
            message(logs, "gemini", "One", **tokens),
            message(logs, "user", "<state_snapshot>So far</state_snapshot>"),
            message(logs, "gemini", "Got it. Thanks for the additional context!"),
            message(logs, "user", "Go on"),
            message(logs, "gemini", "One"),
            {"$patch": {"removeIds": []}},
            message(logs, "user", "Go on"),
            message(logs, "gemini", "Two", **tokens),
        ]
    )
    assert [turn.prompt for turn in session.turns] == ["Go on", "Go on"]
    assert [(step.text, step.compacted) for step in session.steps] == [("One", False), ("Two", True)]


def test_a_subagents_file_joins_its_parent(logs, project):
    logs.write(logs.gemini_lines(), "chats/session-1.jsonl")
    header, *work = logs.gemini_lines()
    logs.write([header | {"kind": "subagent"}, *work], "chats/s1/a1.jsonl")
    (session,) = read_corpus(project.path, [logs.folder])
    assert [(subagent.id, len(subagent.steps)) for subagent in session.turns[0].subagents] == [("a1", 5)]
