import pytest

from replay_corpus import read_corpus


def test_injected_lines_are_not_prompts(logs, read):
    session = read(
        [
            logs.line("user", "A subagent's task", isSidechain=True),
            logs.line("user", "Skill text", isMeta=True),
            logs.line("user", "<command-name>/clear</command-name><command-message>clear</command-message>"),
            logs.line("user", "<local-command-stdout></local-command-stdout>"),
            logs.line("user", "<bash-input>ls</bash-input>"),
            logs.line("user", "<command-message>x</command-message><command-name>/fix</command-name>"),
            logs.line("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
            logs.line("user", "<task-notification>done</task-notification>"),
            logs.line("user", "<teammate-message>hi</teammate-message>"),
            logs.line("user", "Summary", isCompactSummary=True),
            logs.line("user", "<system-reminder>Now</system-reminder>\n<div> is broken"),
            logs.line("attachment", attachment={"type": "queued_command", "prompt": "Also this"}),
            logs.line("user", "Implement the following plan:\n\nEdit app.py"),
            logs.line("user", [{"type": "image"}]),
        ]
    )
    assert [(turn.prompt_kind, turn.prompt) for turn in session.turns] == [
        ("slash", "/fix"),
        ("typed", "<div> is broken"),
        ("typed", "Also this"),
        ("plan", "Implement the following plan:\n\nEdit app.py"),
        ("attachment", ""),
    ]


def test_embedded_subagents_count_once_and_apart(logs, project):
    progress = [logs.line("progress", data={"message": inner}) for inner in logs.edit("src/lib.py") * 2]
    (session,) = corpus = read_corpus(project.path, [logs.write([logs.line("user", "Go"), *progress])])
    assert ([call.subagent for call in session.calls], session.edited) == ([True], ["src/lib.py"])
    assert corpus.tool_calls == 0


def test_a_subagents_own_file_joins_the_turn_that_started_it(logs, project):
    first = [logs.line("user", "One"), logs.line("user", "Two")]
    side = {"isSidechain": True, "agentId": "a1"}
    child = logs.write(
        [logs.line("user", "Task", **side), *logs.edit("src/lib.py", **side)], "s1/subagents/a.jsonl"
    )
    parent = logs.write([*first, logs.line("user", "Three")], "s1.jsonl")
    (session,) = read_corpus(project.path, [parent])
    assert [turn.edited for turn in session.turns] == [[], ["src/lib.py"], []]
    (alone,) = read_corpus(project.path, [child])
    assert (alone.prompt, alone.calls[0].subagent) == ("Task", False)
    assert (session.prompt_kind, alone.prompt_kind) == ("typed", "plan")


def test_a_long_report_keeps_its_verdict(logs, read):
    report = "Findings. " * 5000 + "\nVERDICT: PASS"
    later = f"<task-notification>\n<task-id>a7</task-id>\n<result>{report}</result></task-notification>"
    session = read(
        [
            *logs.use("Agent", {}, [{"type": "text", "text": report}]),
            *logs.use("Agent", {}, "Async agent launched.\nagentId: a7"),
            logs.line("user", later),
            logs.line("assistant", report),
        ]
    )
    for text in (session.calls[0].result, session.calls[1].result, session.turns[0].reply):
        assert text.startswith("Findings.") and text.endswith("VERDICT: PASS") and 7000 < len(text) < 9000


@pytest.mark.parametrize(
    ("between", "status", "followed"),
    [
        ([], 529, "retry_worked"),
        (["compaction"], 400, "shrink_worked"),
        (["prompt", "compaction"], 400, "shrink_worked"),
        (["prompt", "compaction"], 429, "unknown"),
        (["prompt"], 401, "unknown"),
        (["an hour"], 429, "unknown"),
    ],
)
def test_what_followed_an_error(between, status, followed, logs, read):
    records = [logs.line("user", "Go"), logs.line("system", subtype="api_error", error={"status": status})]
    for event in between:
        if event == "an hour":
            logs.now = logs.now.replace(hour=1)
        else:
            records.append(logs.line("user", "Again", isCompactSummary=event == "compaction"))
    (error,) = read([*records, logs.line("assistant", "Hello")]).turns[0].errors
    assert (error.status, error.followed) == (status, followed)


def test_copies_and_forks_count_each_call_once(logs, project):
    def renamed(records, id):
        return [record | {"sessionId": id} for record in records]

    shared = [logs.line("user", "Start"), *logs.edit("README.md")]
    parent = [*shared, logs.line("user", "Left"), *logs.edit("src/app.py"), *logs.edit("src/lib.py")]
    fork = [*shared, logs.line("user", "Right"), *logs.edit("docs/README.md")]
    for name, records in enumerate([parent, parent[:-2], renamed(shared, "resumed"), renamed(fork, "fork")]):
        logs.write(records, f"{name}.jsonl")
    one, two = corpus = read_corpus(project.path, [logs.folder])
    assert (one.id, one.edited) == ("s1", ["README.md", "src/app.py", "src/lib.py"])
    assert (two.id, two.prompt, two.edited) == ("fork", "Right", ["docs/README.md"])
    assert two.started == two.turns[0].started > one.started
    assert (corpus.tool_calls, corpus.skipped) == (4, {"duplicate": 2})


def test_sessions_that_number_their_calls_alike_are_not_forks(logs, project):
    for id in ("a", "b"):
        logs.id, logs.serial = id, 0
        logs.write(logs.pi(), id)
    assert read_corpus(project.path, [logs.folder]).tool_calls == 8


def test_prompts_that_an_app_or_a_chat_relays(logs, read):
    attached = (
        "<system_instruction>\nThe user has attached these files:\n- /x/task.txt\n</system_instruction>"
    )
    session = read(
        [
            logs.line("user", attached),
            logs.line("assistant", "Read it."),
            logs.line("user", '<channel source="chat" user="dev">\nFix greet\n</channel>', isMeta=True),
            logs.line("user", "<system_instruction>Be brief.</system_instruction>"),
            logs.line("user", "continue"),
        ]
    )
    prompts = [(turn.prompt_kind, turn.prompt) for turn in session.turns]
    assert prompts == [("attachment", ""), ("typed", "Fix greet"), ("typed", "continue")]
