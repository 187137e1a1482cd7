import os
import re
from datetime import UTC, datetime, timedelta

from replay_corpus import newest_session, read_corpus


def user(query, context=""):
    text = f"{context}<user_query>\n{query}\n</user_query>"
    return {"role": "user", "message": {"content": [{"type": "text", "text": text}]}}


def uses(**tools):
    blocks = [{"type": "tool_use", "name": name, "input": input} for name, input in tools.items()]
    return {"role": "assistant", "message": {"content": [{"type": "text", "text": "[REDACTED]"}, *blocks]}}


def test_a_log_from_another_machine(read):
    root = "/Users/dev/work/app"
    session = read(
        [
            user("Rename greet", "<timestamp>Sunday, Feb 1, 2026, 3:46 PM (UTC+5:30)</timestamp>\n"),
            user("Rename greet"),
            uses(
                Grep={"pattern": "greet", "path": f"{root}/src"},
                Read={"path": f"{root}/src/app.py", "limit": 9},
            ),
            uses(ApplyPatch=f"*** Begin Patch\n*** Update File: {root}/src/lib.py\n*** End Patch"),
            uses(
                StrReplace={"path": f"{root}/src/app.py"}, CallMcpTool={"server": "s", "toolName": "lecter"}
            ),
            {"type": "turn_ended", "status": "error", "error": "User aborted request"},
            user("Briefly inform the user about the task result."),
            {"type": "turn_ended", "status": "error", "error": "Quota reached"},
            user("Implement the plan as specified, it is attached for your reference."),
        ]
    )
    assert (session.host, session.started) == ("cursor", datetime(2026, 2, 1, 10, 16, tzinfo=UTC))
    assert (session.prompt, [turn.prompt_kind for turn in session.turns]) == (
        "Rename greet",
        ["typed", "plan"],
    )
    assert (session.read, session.edited) == (["src/app.py"], ["src/app.py", "src/lib.py"])
    assert [(step.exploring, step.text) for step in session.steps] == [(True, ""), (False, ""), (False, "")]
    search = session.calls[0].searches[0]
    assert (search.paths, search.empty, session.calls[-1].name) == (("src",), False, "mcp__s__lecter")
    assert [error.message for error in session.turns[0].errors] == ["Quota reached"]


def test_the_usual_place_gives_the_folder_the_id_and_a_start_before_the_work(logs, project, home):
    before = project.git("rev-parse", "HEAD")
    project.commit({"new.py": "the session's own commit"})
    project.path.with_name(f"{project.path.name}-two").mkdir()
    name = re.sub(r"[^A-Za-z0-9]", "-", str(project.path)).lstrip("-")
    logs.folder = home / ".cursor/projects"
    work = [
        user("Add it"),
        uses(Write={"path": str(project.path / "new.py")}),
        uses(Shell={"command": "git commit"}),
    ]
    log = logs.write(work, f"{name}/agent-transcripts/abc/abc.jsonl")
    logs.write(work, f"{name}-two/agent-transcripts/other.jsonl")
    logs.write(
        [user("Look"), uses(Read={"path": "README.md"})], f"{name}/agent-transcripts/abc/subagents/x.jsonl"
    )
    os.utime(log, ((project.now + timedelta(seconds=5)).timestamp(),) * 2)
    (session,) = read_corpus(project.path)
    assert (session.id, session.edited, session.base_commit) == ("abc", ["new.py"], before)
    assert [subagent.brief for subagent in session.turns[0].subagents] == ["Look"]
    assert newest_session("cursor", project.path) == session.started
