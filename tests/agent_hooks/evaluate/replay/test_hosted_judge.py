import re
import signal
import subprocess
import time

import pytest
from judge_server import JudgeServer, Reply
from support import SCRIPTS, command

pytestmark = pytest.mark.usefixtures("toy_plugin")

JEV = ("--hook", "judged", "--judge", "jev")


@pytest.fixture
def judge(record, monkeypatch):
    record(6)
    with JudgeServer(yes=lambda state, question: 0.9 if "src/" in state else 0.1) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def test_the_cost_is_quoted_counted_and_paid_once(judge, replay):
    done = command("replay-eval", *JEV)
    assert re.search(r"about 30 calls .* likely \$0\.0", done.stderr)
    assert "30 calls" in done.stdout
    again = replay(*JEV)
    assert (again["judge"]["calls"], again["judge"]["cached"], again["hooks"]["judged"]["score"]) == (
        0,
        30,
        80,
    )
    assert len(judge.requests) == 30


def test_max_cost_stops_the_run_before_any_call(judge):
    assert "nothing was sent" in command("replay-eval", *JEV, "--max-cost", "0.0000001", status=1).stderr
    assert judge.requests == []


def test_saved_answers_replay_without_the_judge(judge, replay, record, tmp_path):
    answers = tmp_path / "answers.jsonl"
    paid = replay(*JEV, "--save-answers", answers)["hooks"]["judged"]
    command("agent-hooks", "cache", "clear")
    recorded = ("--hook", "judged", "--judge", f"recorded:{answers}")
    assert replay(*recorded)["hooks"]["judged"]["fixes"] == paid["fixes"] == 24
    assert len(judge.requests) == 30
    record(1, name="new")
    before = answers.read_bytes()
    assert answers.name in command("replay-eval", *recorded, "--save-answers", answers, status=2).stderr
    assert answers.read_bytes() == before


def test_ctrl_c_loses_no_answer_that_was_paid_for(judge, replay):
    answer = judge.respond
    judge.respond = lambda request: Reply(delay=60) if len(judge.requests) == 11 else answer(request)
    with subprocess.Popen([SCRIPTS / "replay-eval", *JEV], stderr=subprocess.PIPE, text=True) as process:
        while len(judge.requests) < 11 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    usage = replay(*JEV)["judge"]
    assert (usage["cached"], usage["calls"]) == (10, 20)


def test_a_receipt_speaks_only_for_its_judge(judge, replay, status):
    replay(*JEV)
    assert status("judged")["basis"] is None
    assert status("judged", env={"AGENT_HOOKS_JUDGED_JUDGE": "jev"})["receipt"]["verdict"] == "pass"


def test_a_run_in_which_the_judge_failed_leaves_no_receipt(judge, replay):
    judge.replies.append(Reply(200, "nonsense"))
    result = replay(*JEV)["hooks"]["judged"]
    assert not result["receipt"]
    assert "the judge failed" in result["gate"]


def test_check_fails_a_pass_that_a_failing_judge_had_a_part_in(judge, replay):
    judge.replies.append(Reply(200, "nonsense"))
    assert replay(*JEV, "--check", status=1)["hooks"]["judged"]["verdict"] == "pass"
    replay(*JEV, "--check")


def test_another_model_is_another_judge(judge, replay, status, user_config):
    user_config.write_text('[judged]\nenabled = true\njudge = "jev"\n')
    assert replay(*JEV)["hooks"]["judged"]["verdict"] == "pass"
    assert status("judged", env={"AGENT_HOOKS_JEV_PRICE": "1"})["active"]
    assert "jev.model changed" in status("judged", env={"AGENT_HOOKS_JEV_MODEL": "other"})["reason"]
    assert not status("judged", env={"TYPESAFE_DEFAULT_MODEL": "other"})["active"]
    assert (
        "not the one in your config"
        in replay("--hook", "judged", "--judge", "local")["hooks"]["judged"]["gate"]
    )
