"""`agent-hooks hook HOST`, as the hosts call it."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import command, install_plugin

from agent_hooks.base.faults import read_faults
from agent_hooks.base.repo import find_repo
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import Receipt, save_receipt
from agent_hooks.live import sessions
from agent_hooks.serve.watchdog import extra_grace

PROMPT, START = "UserPromptSubmit", "SessionStart"


def text_of(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize(
    ("host", "event"), [("claude-code", PROMPT), ("codex", PROMPT), ("gemini-cli", "BeforeAgent")]
)
def test_context_goes_in_with_the_first_prompt_only(switch, fire, host, event):
    switch("toy-context")
    assert fire(START, host, source="startup") == {}
    assert fire(event, host, prompt="first") == {
        "hookSpecificOutput": {"hookEventName": event, "additionalContext": "context for 'first' in project/"}
    }
    assert fire(event, host, prompt="second") == {}


def test_each_compaction_brings_it_back_ranked_by_the_first_prompt(switch, fire):
    switch("toy-context")
    fire(PROMPT, "codex", prompt="first")
    for _ in range(2):
        assert fire(START, "codex", source="resume") == {}  # Codex sends both when a resumed session compacts
        reply = fire(START, "codex", source="compact")
        assert reply["hookSpecificOutput"]["hookEventName"] == START
        assert "'first'" in text_of(reply)
        assert fire(PROMPT, "codex", prompt="later") == {}


def test_gemini_cli_s_compaction_is_found_in_its_log_at_the_next_prompt(switch, fire, tmp_path):
    switch("toy-context")
    log, lines = tmp_path / "log.jsonl", []

    def after(*messages, prompt):
        lines.extend(json.dumps(message, separators=",:") + "\n" for message in messages)
        log.write_text("".join(lines))
        return text_of(fire("BeforeAgent", "gemini-cli", prompt=prompt, transcript_path=str(log)))

    summary = {"type": "user", "content": [{"text": "<state_snapshot>So far.</state_snapshot>"}]}
    quoted = {"id": "q", "type": "gemini", "content": "I can explain <state_snapshot>."}
    assert "'first'" in after(prompt="first")
    assert after(quoted, prompt="second") == ""
    for name in "ab":
        assert "'first'" in after({"id": name} | summary, quoted, prompt="later")
        assert after(prompt="later still") == ""


def test_a_fork_inherits_the_context_and_a_clear_loses_it(switch, fire):
    switch("toy-context")
    assert fire(START, source="fork") == {}
    assert fire(PROMPT, prompt="in the fork") == {}
    assert "'in the fork'" in text_of(fire(START, source="compact"))
    assert fire(START, source="clear") == {}
    assert "'afresh'" in text_of(fire(PROMPT, prompt="afresh"))


def test_enable_and_disable_take_effect_within_a_session(switch, fire):
    switch()
    assert fire(PROMPT, prompt="one") == {}
    switch("toy-context")
    assert "'two'" in text_of(fire(PROMPT, prompt="two"))
    switch()
    assert fire(START, source="compact") == {}
    switch("toy-context")
    assert "'three'" in text_of(fire(PROMPT, prompt="three"))


def test_two_installs_that_fire_together_add_it_once(switch, fire):
    switch("toy-context")
    with ThreadPoolExecutor() as pool:
        for name, fields in ((PROMPT, {"prompt": "p"}), (START, {"source": "compact"})):
            replies = [pool.submit(fire, name, **fields) for _ in range(2)]
            assert sorted(bool(reply.result()) for reply in replies) == [False, True]


def test_a_subfolder_means_the_whole_repository(switch, fire, repo):
    switch("toy-context")
    repo.write({"deep/er/file": ""})
    assert text_of(fire(PROMPT, prompt="p", cwd=str(repo.path / "deep/er"))).endswith("in project/")


@pytest.mark.parametrize(
    ("host", "letter", "encoding", "cap"),
    [
        ("claude-code", "x", "ascii", 10_000),
        ("claude-code", "😀", "utf-16-le", 20_000),
        ("codex", "界", "utf-8", 9_900),
    ],
)
def test_several_hooks_together_stay_under_the_cap(switch, fire, host, letter, encoding, cap):
    switch("toy-context", "toy-more")
    text = text_of(fire(PROMPT, host, prompt=f"fill:{letter}"))
    assert cap * 0.97 < len(text.encode(encoding)) <= cap
    assert text.splitlines()[-2:] == [letter * 50, "[cut to fit]"]


@pytest.mark.parametrize(
    ("misdeed", "cause"),
    [
        ("raise", "ZeroDivision"),
        ("exit", "SystemExit"),
        ("die", "crashed"),
        ("segfault", "crashed"),
        ("spin", "deadline"),
    ],
)
def test_a_failing_hook_adds_nothing_and_is_logged(switch, fire, misdeed, cause):
    switch("toy-context", deadline=0.1 if misdeed == "spin" else 20)
    assert fire(PROMPT, prompt=f"do:{misdeed}") == {}
    assert cause in read_faults()[-1]["cause"]
    switch("toy-context")
    assert "'again'" in text_of(fire(PROMPT, prompt="again"))


def test_a_hook_that_the_user_interrupted_leaves_the_context_due(switch, fire, repo, home):
    switch("toy-context")
    event = {"hook_event_name": PROMPT, "session_id": "one", "cwd": str(repo.path), "prompt": "do:interrupt"}
    assert (
        subprocess.run(["agent-hooks", "hook", "claude-code"], input=json.dumps(event), text=True).returncode
        < 0
    )
    for claim in (home / ".local/state/agent-hooks/sessions").iterdir():
        os.utime(claim, (0, time.time() - 60))
    assert "'a minute later'" in text_of(fire(PROMPT, prompt="a minute later"))


@pytest.mark.parametrize(
    "source", ["print('noise', flush=True); raise SystemExit(2)", "import time; time.sleep(600)"]
)
def test_a_plugin_that_fails_as_it_is_imported(switch, fire, monkeypatch, tmp_path, source):
    switch()
    install_plugin(monkeypatch, tmp_path, source)
    assert fire(PROMPT, prompt="p") == {}
    assert len(read_faults()) == 1


def test_where_there_is_no_fork_a_thread_is_watched(switch, fire):
    Path(os.environ["PYTHONPATH"], "sitecustomize.py").write_text("import os; del os.fork")
    switch("toy-context", deadline=0.1)
    assert fire(PROMPT, prompt="do:print do:sleep") == {}
    assert "deadline" in read_faults()[-1]["cause"]
    switch("toy-context")
    assert "'again'" in text_of(fire(PROMPT, prompt="again"))


def test_a_hook_that_always_fails_is_given_up_on(switch, fire):
    switch("toy-context")
    for _ in range(5):
        fire(PROMPT, prompt="do:raise")
    assert len(read_faults()) == 3


def test_neither_output_nor_a_lingering_process_reaches_the_host(switch, repo):
    switch("toy-context")
    event = {
        "hook_event_name": PROMPT,
        "session_id": "one",
        "cwd": str(repo.path),
        "prompt": "do:print do:spawn",
    }
    # The process outlives this timeout, and would hold the pipes open if it had them.
    done = subprocess.run(
        ["agent-hooks", "hook", "codex"], input=json.dumps(event), capture_output=True, text=True, timeout=15
    )
    assert "do:spawn" in text_of(json.loads(done.stdout))
    assert done.stderr == ""


@pytest.mark.parametrize(
    "stdin",
    ["", "{", "[]", "[" * 100_000, '{"hook_event_name": "UserPromptSubmit"}',
     '{"hook_event_name": "UserPromptSubmit", "session_id": 1, "cwd": "/no/such/folder"}'],
    ids=range(6),
)  # fmt: skip
def test_bad_input_is_logged_and_exits_0(stdin):
    assert command("agent-hooks", "hook", "claude-code", stdin=stdin).stdout == ""
    assert len(read_faults()) == 1


def test_bad_config_and_an_unknown_host_are_logged_and_exit_0(switch, fire):
    switch("toy-context", more="siez = 2\n")
    assert fire(PROMPT, prompt="p") == {}
    assert "siez" in read_faults()[-1]["cause"]
    assert "claude-code" in command("agent-hooks", "hook", "claude").stderr  # exit 2 would erase the prompt


def test_a_voided_receipt_is_told_once(switch, fire, repo):
    switch(more="[toy-context]\nenabled = true\n")
    gate = Gate(find_repo(repo.path))
    receipt = Receipt(
        "toy-context", "", *gate.terms("toy-context"), "local", "pass", {}, 0, 100, "1.0", "then"
    )
    save_receipt(receipt, gate.repo)
    assert text_of(fire(PROMPT, prompt="p", session_id="before"))
    switch(more="[toy-context]\nenabled = true\nsize = 2\n")
    reply = fire(PROMPT, prompt="p")
    assert list(reply) == ["systemMessage"]
    assert "toy-context.size changed" in reply["systemMessage"]
    assert fire(PROMPT, prompt="p") == {}


def test_the_remembered_prompt_is_private_bounded_and_expires(switch, fire, home):
    switch("toy-context")
    key = "sk-ant-api03-" + "a1B2" * 10
    fire(PROMPT, prompt=f"{key} " + "word " * 100_000, session_id="../../escape")
    file = min((home / ".local/state/agent-hooks/sessions").iterdir())
    assert file.stat().st_mode & 0o077 == file.parent.stat().st_mode & 0o077 == 0
    assert file.stat().st_size < sessions.PROMPT_CHARS + 100
    assert key not in file.read_text()
    os.utime(file, (0, time.time() - sessions.KEPT_DAYS * 86_400 - 1))
    fire(PROMPT, prompt="p")
    assert not file.exists()


def test_a_session_file_of_format_1_still_opens(switch, fire, home):
    switch("toy-context")
    (folder := home / ".local/state/agent-hooks/sessions").mkdir(parents=True)
    (folder / "claude-code.sone").write_text('{"format": 1, "prompt": "of old", "context": ""}')
    assert "'of old'" in text_of(fire(START, source="compact"))


def test_a_shim_gets_the_same_context_each_time_until_it_is_disabled(switch, fire):
    switch("toy-context")
    first = fire("SystemPrompt", "pi", prompt="first")
    assert (
        first == {"context": "context for 'first' in project/"} == fire("SystemPrompt", "pi", prompt="second")
    )
    switch()
    assert fire("SystemPrompt", "pi", prompt="third") == {}


IMPORTS = """
import sys
before = set(sys.modules)
sys.argv = ["agent-hooks", "hook", "claude-code"]
from agent_hooks._main import agent_hooks
try:
    agent_hooks()
finally:
    open("imported", "w").write(" ".join(set(sys.modules) - before))
"""


@pytest.mark.parametrize("case", ["other event", "served", "no config", "none active"])
def test_with_nothing_to_add_only_the_standard_library_is_loaded(switch, repo, home, case):
    if case != "no config":
        switch("toy-decide" if case == "none active" else "toy-context")
    event = {
        "hook_event_name": "Stop" if case == "other event" else PROMPT,
        "session_id": "1",
        "cwd": str(repo.path),
    }
    for _ in range(2):  # the first run serves the session, and caches the list of plugins
        subprocess.run([sys.executable, "-P", "-c", IMPORTS], input=json.dumps(event), text=True, check=True)
    imported = set((home / "imported").read_text().split())
    packages = {name.partition(".")[0] for name in imported}
    assert packages - sys.stdlib_module_names == {"agent_hooks", "replay_corpus"}
    assert "replay_corpus.model" not in imported
    assert ("agent_hooks.gate.gate" in imported) == (case == "none active")
    assert not imported & {"logging", "subprocess", "dataclasses"}
    assert case != "served" or not imported & {"typing", "pathlib"}
    assert read_faults() == []


@pytest.mark.parametrize(("waited", "extra"), [(0.09, 0), (0.2, 1.5), (60, 4.5)])
def test_a_hook_that_was_slow_to_start_gets_more_grace_up_to_a_limit(waited, extra):
    assert extra_grace(waited, worked=0.1) == pytest.approx(extra)
