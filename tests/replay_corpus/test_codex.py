from replay_corpus import read_corpus


def script(logs, text, *events, output=""):
    id = f"call_{logs.serial}"
    return [
        logs.item("response_item", type="custom_tool_call", name="exec", call_id=id, input=text),
        *(logs.item("event_msg", **event) for event in events),
        logs.item(
            "response_item",
            type="custom_tool_call_output",
            call_id=id,
            output=[{"text": "Script completed\nWall time 0.1 seconds\nOutput:\n"}, {"text": output}],
        ),
    ]


def test_calls_inside_javascript(logs, read):
    moved = {f"{logs.root}/src/lib.py": {"move_path": f"{logs.root}/src/new.py"}}
    session = read(
        [
            logs.item("session_meta", id="s1", cwd=logs.root),
            *script(
                logs,
                f'await tools.exec_command({{cmd:"rg -n \\"a b\\"\\ncat app.py","workdir":"{logs.root}/src"}})',
                output="lib.py:3:a b",
            ),
            *script(logs, "await Promise.all(['cat README.md'].map(cmd => tools.exec_command({cmd})))"),
            *script(
                logs, "tools.apply_patch(p)", {"type": "patch_apply_end", "success": True, "changes": moved}
            ),
            *script(
                logs,
                'tools.apply_patch("*** Begin Patch\\n*** Update File: README.md\\n")',
                {"type": "patch_apply_end", "success": False, "changes": {"README.md": {}}},
            ),
        ]
    )
    assert len(session.calls) == 4
    assert [(search.query, search.files) for search in session.calls[0].searches] == [
        ("a b", ("src/lib.py",))
    ]
    assert (session.read, session.edited) == (["README.md", "src/app.py"], ["src/lib.py", "src/new.py"])


def test_completed_items_count_once_with_or_without_their_wire_form(logs, read):
    def done(**item):
        return {"type": "item_completed", "item": item}

    search = done(
        type="CommandExecution", id="e1", command=["bash", "-lc", "rg x"], cwd=f"file://{logs.root}"
    )
    change = done(type="FileChange", id="e2", changes={f"{logs.root}/src/app.py": {}}, status="completed")
    start = [
        logs.item("session_meta", id="s1", cwd=logs.root),
        logs.item("event_msg", **done(type="UserMessage", content=[{"text": "Go"}])),
    ]
    wired = read(
        [*start, logs.said("user", "Go"), *script(logs, 'tools.exec_command({cmd: "rg x"})', search, change)]
    )
    bare = read([*start, logs.item("event_msg", **search), logs.item("event_msg", **change)])
    for session in (wired, bare):
        assert ([turn.prompt for turn in session.turns], session.edited) == (["Go"], ["src/app.py"])
        assert sum(len(call.searches) for call in session.calls) == 1


def test_a_subagent_leaves_out_its_copy_of_the_parent(logs, project):
    parent = logs.codex()
    logs.write(parent, "parent")
    meta = logs.item(
        "session_meta",
        id="s2",
        cwd=logs.root,
        parent_thread_id="s1",
        subagent_history_start_ordinal=len(parent) + 1,
    )
    records = [meta, *parent, *script(logs, 'tools.exec_command({cmd: "cat src/lib.py"})')]
    child = logs.write([record | {"ordinal": n} for n, record in enumerate(records)], "child")
    assert read_corpus(project.path, [child]).tool_calls == 1
    (session,) = read_corpus(project.path, [logs.folder])
    assert [(call.subagent, call.reads) for call in session.calls[4:]] == [(True, ("src/lib.py",))]


def test_the_newer_request_heading(logs, read):
    text = "# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n\n## My request:\nRound the total\n"
    assert read([logs.codex()[0], logs.said("user", text)]).prompt == "Round the total"
