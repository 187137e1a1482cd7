import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from judge_server import JudgeServer, Reply

from agent_hooks.base.dirs import cache_dir
from agent_hooks.base.errors import InputError, Refusal
from agent_hooks.judge import JudgeError, YesNo

ONE = {"q": YesNo("Is it?")}
MANY = {f"q{n}": YesNo(f"Is item {n} the one? " + "x" * 200) for n in range(20)}
AT_ONCE = {"retry-after-ms": "1"}


def test_a_call_is_sent_as_the_service_wants_and_counted(server, judges):
    run = judges(base_url=f"{server.url}/api/", model="jev-2", price=1000.0)
    assert run.get("jev").ask("state", ONE)["q"].probabilities["yes"] == 0.8
    (request,) = server.requests
    assert (request.path, request.json["model"]) == ("/api/v1/systemone", "jev-2")
    assert request.headers["user-agent"].startswith("agent-hook-suite/")
    tokens = len(request.raw) // 4
    assert (run.usage.calls, run.usage.input_tokens, run.usage.failures) == (1, tokens, 0)
    assert run.usage.cost == pytest.approx(tokens / 1000)
    assert run.usage.seconds > 0


def test_secrets_do_not_leave(server, judges):
    key = "sk-ant-" + "a1B2" * 10
    judges().get("jev").ask({"log": [f"key {key}"], "password": "swordfish"}, {"q": YesNo(f"Is {key} bad?")})
    assert key.encode() not in server.requests[0].raw
    assert b"swordfish" not in server.requests[0].raw


def test_a_later_run_pays_only_for_new_questions(server, judges):
    judges().get("jev").ask("state", ONE)
    later = judges()
    later.get("jev").ask("state", {"renamed": ONE["q"], "new": YesNo("Really?")})
    assert [list(request.json["questions"]) for request in server.requests] == [["q"], ["new"]]
    assert later.usage.cached == 1
    judges(model="another").get("jev").ask("state", ONE)
    assert len(server.requests) == 3


def test_a_damaged_cache_is_filled_again(server, judges):
    judges().get("jev").ask("state", ONE)
    (file,) = cache_dir().glob("judge/*")
    file.write_bytes(file.read_bytes().replace(b"yes", b"yas"))
    for _ in range(2):
        assert judges().get("jev").ask("state", ONE)["q"].choice == "yes"
    assert len(server.requests) == 2


def test_threads_that_ask_the_same_thing_make_one_call(server, judges):
    server.delay = 0.1
    judge = judges().get("jev")
    with ThreadPoolExecutor(6) as pool:
        assert len(list(pool.map(lambda _: judge.ask("state", ONE), range(6)))) == 6
    assert len(server.requests) == 1


def test_questions_are_split_to_fit_the_limits(server, judges):
    assert judges(request_tokens=500).get("jev").ask("state", MANY).keys() == MANY.keys()
    assert len(server.requests) == 4
    assert all(len(request.raw) <= 500 * 3 + 60 for request in server.requests)


def test_a_batch_that_the_server_finds_too_big_is_halved(server, judges):
    server.max_request_bytes = 3000
    assert judges().get("jev").ask("state", MANY).keys() == MANY.keys()
    assert [len(request.json["questions"]) for request in server.requests] == [20, 10, 10]


def test_a_state_over_the_limit_is_not_sent(server, judges):
    judge = judges(question_tokens=1000).get("jev")
    judge.ask("x" * judge.max_state_bytes, ONE)
    with pytest.raises(JudgeError, match="limit of 1,000 tokens"):
        judge.ask("x" * 3000, ONE)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "reply", [Reply(status, "", AT_ONCE) for status in (408, 429, 529)] + [Reply(cut=True)]
)
def test_a_passing_failure_is_retried(server, judges, reply):
    server.replies = [reply]
    run = judges()
    assert run.get("jev").ask("state", ONE)["q"].choice == "yes"
    assert (run.usage.calls, run.usage.failures) == (2, 0)


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        (Reply(500, "", AT_ONCE), 3),
        (Reply(429, "", {"retry-after": "600"}), 1),
        (Reply(429, "", {"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1),
        (Reply(422, {"detail": []}), 1),
        (Reply(307, "", {"location": "/elsewhere"}), 1),
        (Reply(200, "<html>"), 1),
    ],
)
def test_other_failures_end_and_are_not_cached(server, judges, reply, calls):
    server.replies = [reply] * calls
    run = judges()
    with pytest.raises(JudgeError):
        run.get("jev").ask("state", ONE)
    assert (len(server.requests), run.usage.failures) == (calls, 1)
    assert run.get("jev").ask("state", ONE)["q"].choice == "yes"


@pytest.mark.parametrize("slowness", [{"delay": 600}, {"drip": 0.05}])
def test_the_deadline_covers_the_whole_exchange(server, judges, slowness):
    server.replies = [Reply(200, " " * 100_000, **slowness)]
    with pytest.raises(JudgeError):
        judges().get("jev").ask("state", ONE, timeout=0.3)


def test_an_unusable_proxy_variable_is_a_judge_error(server, judges):
    os.environ["ALL_PROXY"] = "gopher://127.0.0.1"
    with pytest.raises(JudgeError, match="proxy"):
        judges().get("jev").ask("state", ONE)


def test_a_refused_key_is_not_repeated_in_the_error(server, judges):
    os.environ["TYPESAFE_API_KEY"] = "wrongkey"
    with pytest.raises(JudgeError, match="HTTP 401") as raised:
        judges().get("jev").ask("state", ONE)
    assert "wrongkey" not in str(raised.value)


@pytest.mark.parametrize(
    ("variable", "value", "told"),
    [
        ("TYPESAFE_API_KEY", " ", "needs a key in TYPESAFE_API_KEY"),
        ("TYPESAFE_API_KEY", "a\nb", "characters that a key cannot have"),
        ("TYPESAFE_BASE_URL", "127.0.0.1:9", "http or https URL"),
        ("TYPESAFE_BASE_URL", "http://127.0.0.1:port", "http or https URL"),
    ],
)
def test_bad_setup_is_one_clear_line(server, judges, variable, value, told):
    os.environ[variable] = value
    with pytest.raises(InputError, match=told):
        judges().get("jev")


def test_a_dry_run_counts_what_the_real_run_will_send(server, judges):
    judges().get("jev").ask("paid for", ONE)
    before = sorted(cache_dir().rglob("*"))
    del os.environ["TYPESAFE_API_KEY"]
    dry = judges(dry_run=True, request_tokens=500)
    assert dry.get("jev").ask("paid for", ONE)["q"].confidence == 0.8
    for _ in range(2):
        assert dry.get("jev").ask("state", MANY)["q0"].confidence == 0
    assert (len(server.requests), sorted(cache_dir().rglob("*"))) == (1, before)

    os.environ["TYPESAFE_API_KEY"] = JudgeServer.KEY
    real = judges(request_tokens=500)
    real.get("jev").ask("state", MANY)
    assert dry.usage.calls == real.usage.calls == 4
    assert real.usage.cost <= dry.usage.cost <= 1.5 * real.usage.cost


def test_the_budget_stops_a_run_and_keeps_what_was_paid_for(server, judges):
    run = judges(max_cost=1.0, price=1000.0, request_tokens=500)
    with pytest.raises(Refusal, match="--max-cost 1"):
        run.get("jev").ask("state", MANY)
    assert len(server.requests) == 2
    assert run.usage.cost <= 1
    judges(request_tokens=500).get("jev").ask("state", MANY)
    assert len(server.requests) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_keeps_the_answer_that_was_on_its_way(server, judges):
    server.delay = 0.5
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from agent_hooks.plugin import Runtime; from agent_hooks.judge import YesNo\n"
        "runtime = Runtime.open(flags={'triage-classifier': {'judge': 'jev'}})\n"
        "runtime.judge('triage-classifier').ask('state', {'q': YesNo('Is it?')})"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as process:
        while not server.requests and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.stderr.read()
    judges().get("jev").ask("state", ONE)
    assert len(server.requests) == 1
