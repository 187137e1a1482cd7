"""Commands in hostile surroundings: no git, closed streams, folders that cannot be written, and each other."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from support import SCRIPTS, command, install_plugin

from agent_hooks.base.repo import find_repo
from agent_hooks.base.transaction import one_at_a_time
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.switches import switch

pytestmark = pytest.mark.usefixtures("toy_plugin")

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and a shell")

FAULTY_PLUGIN = """
from agent_hooks.plugin import *


def cases(runtime, session):
    secret = "x " * 143 + "ghp_" + "q7Zp2Lk9Xw4Rt8Vb3Nm6"
    return [Case(label=secret, baseline=False, hook=True)] * 2


@hookimpl
def hooks():
    def hook(name, **parts):
        return Hook(name=name, summary=".", trial=Trial(case=".", baseline=".", score_session=cases, **parts))

    return [hook("no-tables", tables=lambda tally: 1 / 0), hook("no-others", score_other=lambda runtime: 1 / 0)]
"""


@pytest.mark.parametrize(
    "args", [("replay-eval",), ("replay-eval", "--commits", 5), ("agent-hooks", "sessions")], ids=str
)
@pytest.mark.parametrize(
    ("env", "told"),
    [({"PATH": ""}, "git is not installed"), ({"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}, "safe.directory")],
)
def test_a_git_that_cannot_run_is_not_taken_for_an_empty_history(project, args, env, told):
    assert told in command(*args, env=env, status=2).stderr


@posix_only
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    ("args", "status"),
    [
        (("replay-eval", "--hook", "useless", "--check"), 1),
        (("replay-eval", "--hook", "toy", "--check"), 0),
        (("agent-hooks", "enable", "useless"), 1),
        (("agent-hooks", "sessions", "--json"), 0),
    ],
)
def test_a_reader_that_leaves_changes_no_exit_status(record, args, status, unbuffered):
    record(6)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [SCRIPTS / args[0], *args[1:]],
        stdout=writer,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
    )
    os.close(writer)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, status)


@posix_only
@pytest.mark.parametrize(("line", "status"), [("status >&-", 0), ("triage <&-", 2), ("nonsense 2>&-", 2)])
def test_a_closed_stream_is_an_empty_one(line, status):
    done = subprocess.run(["sh", "-c", f"agent-hooks {line}"], capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (status, False)


def test_a_receipt_that_cannot_be_written_does_not_cost_the_result(record, replay, monkeypatch, tmp_path):
    record(6)
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    result = replay("--hook", "toy")["hooks"]["toy"]
    assert (result["verdict"], result["receipt"]) == ("pass", False)
    assert "toy was not enabled. No receipt: " in command("agent-hooks", "enable", "toy", status=1).stderr
    command("agent-hooks", "disable", "toy")


def test_switches_thrown_at_once_all_land(project):
    gate, names = Gate(find_repo()), ["toy", "useless", "wide", "judged"]
    start = Barrier(len(names))

    def throw(name):
        start.wait()
        with one_at_a_time():
            switch(gate, name, on=True, force=True, shared=False)

    with ThreadPoolExecutor(len(names)) as threads:
        list(threads.map(throw, names))
    assert [name for name in names if Gate(find_repo()).is_active(name)] == names


def test_faults_outside_sessions_are_reported_and_lost_cases_shut_the_gate(
    record, replay, monkeypatch, tmp_path
):
    install_plugin(monkeypatch, tmp_path, FAULTY_PLUGIN)
    record(21)
    page = tmp_path / "report.html"
    hooks = replay("--hook", "no-tables", "--hook", "no-others", "--jobs", 1, "--html", page)["hooks"]
    assert [(hook["receipt"], hook["faults"]) for hook in hooks.values()] == [
        (True, ["its tables: ZeroDivisionError: division by zero"]),
        (False, ["its other cases: ZeroDivisionError: division by zero"]),
    ]
    assert "x &lt;secret&gt;" in page.read_text(encoding="utf-8")
