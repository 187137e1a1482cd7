"""Holdouts, the record of use and `impact`, from the hook command to the verdict."""

import json
import os
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from support import SCRIPTS, claude_folder, command, write_claude_log

import agent_hooks
from agent_hooks.base.event import Event
from agent_hooks.base.repo import find_repo
from agent_hooks.live import usage
from agent_hooks.live.holdout import draw_arm

PROMPT = "UserPromptSubmit"


def session_in(arm, hook, holdout=50):
    return next(name for name in map("s{}".format, range(100)) if draw_arm(hook, name, holdout) == arm)


def impact(*args):
    return json.loads(command("agent-hooks", "impact", "--json", *args).stdout)["hooks"]


def live_session(project, name, *, searches, calls=(), prompt="Fix the parser"):
    """A Python loop that asks the hooks, and a log of it. `searches` is given whether the hook's text came."""
    text = agent_hooks.load().for_session(name).context(prompt)
    project.now = datetime.now(UTC)
    greps = [("Grep", {"pattern": f"word{n}"}, "No matches found") for n in range(searches(bool(text)))]
    write_claude_log(
        claude_folder(project) / f"{name}.jsonl",
        project,
        prompt=prompt,
        calls=[*calls, *greps],
        edits=["src/a.py"],
    )


def test_arms_have_the_asked_share_and_are_independent_for_each_hook():
    off = [[draw_arm(hook, f"session-{n}", 30) == "off" for hook in "ab"] for n in range(4000)]
    assert sum(a for a, _ in off) / 4000 == pytest.approx(0.3, abs=0.02)
    assert sum(a and b for a, b in off) / 4000 == pytest.approx(0.09, abs=0.02)


def test_a_session_keeps_its_arm_in_subagents_after_compaction_and_when_the_share_changes(
    switch, fire, project
):
    switch("toy-events", "toy-context")
    command("agent-hooks", "enable", "toy-events", "--force", "--holdout", 50)
    subagent = {"tool_name": "Agent", "tool_use_id": "1", "tool_input": {"prompt": "look"}}
    events = [(PROMPT, {"prompt": "task"}), ("SessionStart", {"source": "compact"}), ("PreToolUse", subagent)]
    for arm, later_share in (("on", "100"), ("off", "0")):
        session, replies = session_in(arm, "toy-events"), []
        for name, fields in events:
            replies.append(json.dumps(fire(name, session_id=session, **fields)))
            os.environ["AGENT_HOOKS_HOLDOUT_TOY_EVENTS"] = later_share
        del os.environ["AGENT_HOOKS_HOLDOUT_TOY_EVENTS"]
        assert [f"of {session}" in reply for reply in replies] == [arm == "on"] * 3
        assert "context for" in replies[0]
    use = json.loads(command("agent-hooks", "status", "--json").stdout)["hooks"]["toy-events"]["use"]
    assert (use["sessions_on"], use["sessions_off"], use["texts"]) == (1, 1, 3)


def test_a_held_out_tool_is_not_offered_and_follows_the_agent_to_its_next_session(switch, fire, project):
    switch("toy-guided", more="[holdout]\ntoy-guided = 50\n")
    on, off = (session_in(arm, "toy-guided") for arm in ("on", "off"))
    os.environ.update(CLAUDE_CODE_SESSION_ID=off, CLAUDE_PID=str(os.getpid()))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([SCRIPTS / "agent-hooks", "mcp"], **pipes) as server:

        def ask(method, **params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            return json.loads(server.stdout.readline())["result"]

        ask("initialize", protocolVersion="2025-06-18")
        assert ask("tools/list")["tools"] == []
        assert fire(PROMPT, session_id=off, prompt="task") == {}
        fire("SessionStart", session_id=on, source="clear")
        assert json.loads(server.stdout.readline())["method"] == "notifications/tools/list_changed"
        assert [tool["name"] for tool in ask("tools/list")["tools"]] == ["read"]
        assert "Use read." in str(fire(PROMPT, session_id=on, prompt="task"))
        ask("tools/call", name="read", arguments={"path": "src/a.py"})
    assert impact()["toy-guided"]["use"]["calls"] == 1


def test_where_tools_know_no_session_their_hook_stays_on_and_is_not_compared(switch, fire, project):
    switch("toy-guided", more="[holdout]\ntoy-guided = 100\n")
    assert "Use read." in str(fire(PROMPT, "codex", prompt="task"))
    assert not impact()["toy-guided"]["randomized"]


def test_the_record_holds_no_text_stays_small_and_survives_damage(switch, project, monkeypatch):
    switch("toy-context")
    monkeypatch.setattr(usage, "MAX_BYTES", 2000)
    monkeypatch.setattr(usage, "KEPT_SESSIONS", 3)
    for name in ("a", "b", "c", "../../d"):
        hooks = agent_hooks.load().for_session(name)
        for _ in range(50):
            hooks.context("the secret plan for billing.py")
    files = list(usage.usage_dir(find_repo()).iterdir())
    assert len(files) == 3
    assert all(file.stat().st_size < 2500 and file.stat().st_mode & 0o077 == 0 for file in files)
    assert not any(word in file.read_text() for file in files for word in ("secret", "billing"))
    files[0].write_bytes(b'[]\n{"format": 1}\n\xff' + files[0].read_bytes()[:-20])
    assert impact()["toy-context"]["sessions_on"] == 3


def test_without_a_holdout_use_is_shown_and_no_cause_is_claimed(switch, project):
    switch("toy-context", "toy-tools")
    read = ("mcp__agent-hooks__read", {"path": "the retryBudget"}, "...")
    again = ("Grep", {"pattern": "retry_budget"}, "No matches found")
    live_session(project, "one", searches=lambda _: 0, calls=[read, again, read])
    hooks = impact()
    assert (hooks["toy-tools"]["use"]["calls"], hooks["toy-tools"]["use"]["calls_repeated"]) == (2, 1)
    assert (hooks["toy-context"]["uses"], hooks["toy-context"]["sessions_off"]) == (1, 0)
    assert {(each["verdict"], each["change"]) for each in hooks["toy-context"]["measures"].values()} == {
        ("unclear", None)
    }
    assert "--holdout 50" in command("agent-hooks", "impact").stdout


@pytest.mark.parametrize(("searched", "followed"), [(False, 1), (True, 0)])
def test_a_text_is_followed_only_if_no_search_named_the_file_first(switch, project, searched, followed):
    switch("toy-context")
    agent_hooks.load().for_session("one").context("a.py")  # the toy's text repeats this
    project.now = datetime.now(UTC)
    calls = [("Grep", {"pattern": "x"}, "Found 1 file\nsrc/a.py")] * searched
    write_claude_log(claude_folder(project) / "one.jsonl", project, calls=calls, edits=["src/a.py"])
    assert impact()["toy-context"]["use"]["texts_followed"] == followed


def test_errors_recovered_in_one_turn_are_one_turn_saved(switch, project):
    switch("toy-decide")
    errors = [RuntimeError("flaky")] * 2

    def ask_model():
        if errors:
            raise errors.pop()

    hooks = agent_hooks.load().for_session("one")
    hooks.call(ask_model, backoff=0)
    errors.append(RuntimeError("flaky"))
    hooks.call(ask_model, backoff=0)
    write_claude_log(claude_folder(project) / "one.jsonl", project)
    assert impact()["toy-decide"]["use"]["turns_saved"] == 1


def test_harm_is_found_reported_kept_and_shared_without_names(switch, project, tmp_path, home):
    switch("toy-context", more="[holdout]\ntoy-context = 50\n")
    for n in range(40):
        live_session(project, f"session-{n}", searches=lambda on, n=n: n % 3 + (12 if on else 4))
    own = impact("--html", tmp_path / "page.html")
    measures = own["toy-context"]["measures"]
    assert [measures[key]["verdict"] for key in measures] == ["worse", "worse", "unclear"]
    assert measures["exploring_steps"]["change"] == pytest.approx(160, abs=25)
    assert "It does harm" in (tmp_path / "page.html").read_text()
    assert "worse with it on" in command("agent-hooks", "status").stdout
    assert "worse with it on" in command("agent-hooks", "doctor", status=1).stdout
    assert agent_hooks.load().context("Fix the parser") == ""

    shutil.rmtree(claude_folder(project))  # as agents do with old logs
    assert impact() == own

    team = tmp_path / "team"
    command("agent-hooks", "sessions", "--export", team / "a.json")
    exported = (team / "a.json").read_text()
    assert command("agent-hooks", "sessions", "--export", "--repo", project.path).stdout == exported
    assert not any(word in exported for word in ("session-", "parser", "src", "project", str(home)))
    (team / "again.json").write_text(exported, encoding="utf-16")
    (team / "cut.json").write_text(exported[:300])
    shutil.rmtree(home / ".local/state")
    done = command("agent-hooks", "impact", "--json", team)
    assert json.loads(done.stdout)["hooks"] == own
    assert "cut.json is damaged" in done.stderr
    assert "no session" in command("agent-hooks", "impact", team / "cut.json", status=2).stderr
    (team / "cut.json").write_text(exported.replace('"format":1', '"format":2'))
    assert "upgrade" in command("agent-hooks", "impact", team, status=2).stderr


def test_an_export_replaces_only_an_earlier_export(project, tmp_path):
    write_claude_log(tmp_path / "logs/a.jsonl", project, prompt="Fix the parser", edits=["src/a.py"])
    log = tmp_path / "logs/a.jsonl"
    before = log.read_bytes()
    for target in (log, log.parent):
        assert (
            "not an earlier export" in command("agent-hooks", "sessions", "--export", target, status=2).stderr
        )
    assert log.read_bytes() == before
    for _ in range(2):
        command("agent-hooks", "sessions", "--export", tmp_path / "counts.json")
    assert command("agent-hooks", "sessions", "--export").stdout == (tmp_path / "counts.json").read_text()


def exported(*args):
    return json.loads(command("agent-hooks", "sessions", "--export", *args).stdout)["sessions"]


@pytest.fixture
def counted(switch, project):
    """The counts of three sessions, which were saved before the agent deleted its logs."""
    switch("toy-context", more="[holdout]\ntoy-context = 50\n")
    for name in "abc":
        live_session(project, name, searches=lambda _: 2)
    sessions = exported()
    shutil.rmtree(claude_folder(project))
    assert [bool(session["work"]) for session in sessions] == [True] * 3
    return sessions


def test_a_clock_that_jumps_ahead_prunes_no_record(counted):
    for file in usage.usage_dir(find_repo()).iterdir():
        os.utime(file, (0, 0))
    agent_hooks.load().for_session("new")
    assert len(list(usage.read_records(find_repo()))) == 4


def test_saved_counts_outlive_their_records(counted):
    shutil.rmtree(usage.usage_dir(find_repo()))
    assert exported() == counted
    agent_hooks.load().for_session("a")  # resumed, so it has a new record with no use in it
    assert exported() == counted


def test_damaged_counts_are_kept_and_named(counted):
    saved = usage.usage_dir(find_repo()).with_suffix(".counts.json")
    saved.write_bytes(damaged := saved.read_bytes()[:-9])
    warning = command("agent-hooks", "impact").stderr
    [kept] = saved.parent.glob("*.damaged-*")
    assert (kept.read_bytes(), kept.name in warning) == (damaged, True)


def test_an_export_keeps_the_sessions_of_the_last_one_and_spares_a_damaged_one(counted, home, tmp_path):
    file = tmp_path / "me.json"
    command("agent-hooks", "sessions", "--export", file)
    shutil.rmtree(home / ".local/state")
    command("agent-hooks", "sessions", "--export", file)
    assert json.loads(file.read_text())["sessions"] == counted
    file.write_text(damaged := file.read_text()[:-9])
    assert "damaged" in command("agent-hooks", "sessions", "--export", file, status=2).stderr
    assert file.read_text() == damaged


def test_every_file_of_counts_is_read_or_named_in_a_warning(counted, tmp_path):
    (team := tmp_path / "team").mkdir()
    reordered = {"sessions": counted, "kind": "agent-hooks session counts", "format": 1}
    (team / "good.json").write_text(json.dumps(reordered, indent=4), encoding="utf-8-sig")
    (team / "README.md").write_text("Our counts")
    bad = {"empty.json": b"", "cut.json": b'{"format":1,"ki', "zipped.json": b"\x1f\x8b\xff"}
    bad["latin.json"] = json.dumps(reordered).encode().replace(b"toy", b"t\xf6y")
    for name, data in bad.items():
        (team / name).write_bytes(data)
    done = command("agent-hooks", "impact", "--json", team)
    assert json.loads(done.stdout)["sessions"] == 3
    assert [done.stderr.count(name) for name in bad] == [1] * done.stderr.count("\n")


def test_a_held_out_session_that_got_the_text_is_not_compared(switch, project):
    switch("toy-context")
    record = usage.UsageRecord(find_repo(), "one")
    record.add_active("toy-context", "codex", "off", 50)
    record.add_text("toy-context", Event("compaction", "one", "task"), "text")
    assert impact()["toy-context"]["sessions_off"] == 0


def test_a_forked_session_is_in_neither_arm(switch, fire, project):
    switch("toy-context", more="[holdout]\ntoy-context = 50\n")
    for arm in ("on", "off"):
        fire("SessionStart", session_id=session_in(arm, "toy-context"), source="fork")
        fire(PROMPT, session_id=session_in(arm, "toy-context"), prompt="task")
    assert [session["hooks"]["toy-context"]["arm"] for session in exported()] == ["", ""]
