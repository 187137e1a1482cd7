"""The judge `chat` through the commands."""

import json
import os
import tomllib

import pytest
from judge_server import ChatServer, Reply
from support import command

TRIAL = ("replay-eval", "--hook", "triage-classifier", "--judge", "chat")
TRIAGE = ("agent-hooks", "triage", "--classifier", "--judge", "chat", "The flux of this request is too great")


@pytest.fixture
def server(project):
    with ChatServer() as server:
        os.environ.update(server.environment)
        yield server


@pytest.mark.parametrize(("logprobs", "told"), [(True, "log probabilities"), (False, "stated confidence")])
def test_triage_takes_the_answer_and_says_where_the_score_is_from(server, logprobs, told):
    server.logprobs = logprobs
    done = command(*TRIAGE)
    assert done.stdout.startswith("shrink: context_overflow, by the chat classifier, 80% sure")
    assert told in done.stderr


def test_lecter_judges_each_stage_in_one_request_if_it_fits(server, repo):
    repo.commit({"shop.py": "".join(f"def load_invoice_{n}(key):\n    return key\n\n\n" for n in range(12))})
    done = command(
        "agent-hooks", "ask", "How is an invoice loaded?", "--repo", repo.path, "--judge", "chat", "--json"
    )
    packet = json.loads(done.stdout)
    assert (packet["judge"], len(server.requests)) == ("chat", 2)
    assert sum(each["path"] == "shop.py" for each in packet["citations"]) == 12


def test_lecter_s_trial_gives_a_verdict_on_functions_longer_than_the_window(server, repo, tmp_path):
    repo.commit({"shop.py": "def load_invoice(key):\n" + "    key = key + '\x01\x01\x01\x01'\n" * 400})
    required = [{"path": "shop.py", "symbol": "load_invoice", "start_line": 1, "end_line": 2}]
    rows = ({"id": str(n), "question": "How is an invoice loaded?", "required": required} for n in range(30))
    (file := tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    trial = ("replay-eval", "--hook", "evidence", "--questions", file, "--judge", "chat", "--json")
    report = json.loads(command(*trial, cwd=repo.path).stdout)
    assert (report["hooks"]["evidence"]["cases"], report["judge"]["failures"]) == (30, 0)
    assert report["hooks"]["evidence"]["verdict"] in ("pass", "fail")


def test_a_trial_is_estimated_and_its_receipt_is_for_one_model(server, status):
    os.environ["AGENT_HOOKS_TRIAGE_CLASSIFIER_JUDGE"] = "chat"
    done = command(*TRIAL, "--max-cost", "0")
    assert f"about {len(server.requests)} calls" in done.stderr
    assert "counted as free" in done.stderr
    assert "Scores are from log probabilities" in " ".join(done.stdout.split())
    assert status("triage-classifier")["receipt"]["judge"] == "chat"
    for variable in server.environment:
        assert status("triage-classifier", env={variable: f"{server.url}/other"})["basis"] is None


def test_max_cost_is_refused_for_a_remote_model_with_no_known_price(server):
    os.environ.update(AGENT_HOOKS_CHAT_BASE_URL="http://judge.invalid/v1", HTTP_PROXY=server.url)
    assert "set chat.price" in command(*TRIAL, "--max-cost", "1", status=2).stderr
    assert server.requests == []


def test_a_trial_with_a_wrong_model_stops_at_once_with_the_cause(server):
    server.respond = lambda request: Reply(404, {"error": {"message": "model 'small:latest' not found"}})
    done = command(*TRIAL, status=1)
    _, cause = done.stderr.splitlines()
    assert ("check chat.model" in cause, done.stdout, len(server.requests)) == (True, "", 1)


def test_a_repository_cannot_choose_the_endpoint(server, project):
    for variable in server.environment:
        del os.environ[variable]
    (project.path / "agent-hooks.toml").write_text(f'[chat]\nbase_url = "{server.url}/v1"\nmodel = "m"\n')
    assert "needs chat.base_url and chat.model" in command(*TRIAGE, status=2).stderr
    assert server.requests == []


@pytest.mark.parametrize("table", ["chat", "jev", 'repo."~/shop".chat'])
@pytest.mark.parametrize("installed_before", [False, True])
def test_codex_passes_the_named_key_to_the_mcp_server(home, user_config, table, installed_before):
    if installed_before:
        command("agent-hooks", "install", "codex")
    user_config.write_text(f'[{table}]\nkey_variable = "MY_KEY"\n')
    command("agent-hooks", "install", "codex")
    passed = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["agent-hooks"][
        "env_vars"
    ]
    assert {"MY_KEY", "TYPESAFE_API_KEY", "AGENT_HOOKS_CHAT_MODEL"} <= set(passed)
    command("agent-hooks", "uninstall", "codex")
    assert not (home / ".codex/config.toml").exists()
