import json

from replay_corpus import LineRange, Usage, newest_session, read_corpus


def test_subagents_usage_exit_codes_and_hook_text(logs, read):
    event, inner = logs.event, {"agentId": "a1"}
    usage = {"inputTokens": 100, "cacheReadTokens": 60, "cacheWriteTokens": 10, "outputTokens": 5}
    guidance = '\n\nTool "grep" succeeded. Additional guidance from postToolUse hooks:\nsrc/lib.py'
    task = logs.copilot_call("task", {"prompt": "Look"})
    session = read(
        [
            *logs.copilot()[:2],
            event("user.message", content="Skill text", source="skill-x"),
            event("session.usage_record", usage=usage),
            *logs.copilot_call("grep", {"pattern": "x", "paths": ["src"]}, "./src/app.py" + guidance),
            *logs.copilot_call(
                "bash", {"command": "sed -i s/a/b/ README.md"}, "<shellId: 1 completed with exit code 1>"
            ),
            *task[:2],
            event("subagent.started", toolCallId=task[1]["data"]["toolCallId"]) | inner,
            event("user.message", content="Look", source="agent-s1") | inner,
            *(
                record | inner
                for record in logs.copilot_call("view", {"path": "src/lib.py", "view_range": [3, -1]})
            ),
            task[2],
            event("session.compaction_complete", success=True),
            *logs.copilot_call("apply_patch", "*** Begin Patch\n*** Add File: new.py\n*** End Patch"),
        ]
    )
    (turn,) = session.turns
    (subagent,) = turn.subagents
    assert (turn.steps[0].usage, turn.calls[0].named, session.edited) == (
        Usage(30, 10, 60, 5),
        ("src/app.py",),
        ["new.py"],
    )
    assert [step.compacted for step in turn.steps] == [False, False, False, True]
    assert (subagent.id, subagent.brief, subagent.steps[0].calls[0].ranges) == (
        "a1",
        "Look",
        (LineRange("src/lib.py", 3),),
    )


def test_the_places_of_the_cli_and_of_vs_code(logs, project, home):
    logs.folder, logs.root, logs.id = home, str(project.path), "cli"
    logs.write(logs.copilot(), ".copilot/session-state/cli/events.jsonl")
    logs.write(b"{}", ".copilot/session-state/cli/rewind-file-snapshots/index.json")
    editor = [
        logs.event("session.start", sessionId="editor", vscodeVersion="1.120"),
        logs.event("user.message", content="Go"),
        *logs.copilot_call("grep_search", {"query": "greet"}, None),
        *logs.copilot_call(
            "read_file", {"filePath": f"{logs.root}/src/app.py", "startLine": 2, "endLine": 5}, None
        ),
        *logs.copilot_call(
            "multi_replace_string_in_file", {"replacements": [{"filePath": "README.md"}]}, None
        ),
    ]
    workspace = ".config/Code/User/workspaceStorage/1f"
    logs.write(editor, f"{workspace}/GitHub.copilot-chat/transcripts/editor.jsonl")
    logs.write(json.dumps({"folder": project.path.as_uri()}).encode(), f"{workspace}/workspace.json")
    cli, session = corpus = read_corpus(project.path)
    assert (cli.id, session.id, session.edited, corpus.skipped) == ("cli", "editor", ["README.md"], {})
    assert session.calls[1].ranges == (LineRange("src/app.py", 2, 5),)
    assert not session.calls[0].searches[0].empty, "no output was logged, which is not the same as no match"
    assert newest_session("copilot-cli") == cli.started
