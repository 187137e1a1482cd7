import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from judge_server import JudgeServer, Reply

from agent_hooks import InputError
from agent_hooks.plugin import Runtime
from evidence import ask, live

QUESTION = "How is an order placed and charged?"
EXAMPLE = Path(__file__).parents[2] / "examples/scripted_judge.py"


def about(state, question):
    (candidate,) = (
        shown for name, shown in state["candidates"].items() if f" {name} " in question["instructions"]
    )
    return candidate


def likes_delivery(state, question):
    return 0.9 if about(state, question)["symbol"] == "deliver" else 0.1


@pytest.fixture
def service():
    with JudgeServer(yes=likes_delivery) as server:
        os.environ.update(server.environment)
        yield server


def test_doctor_names_the_key_that_the_judge_lacks(shop):
    found = list(live.diagnose(Runtime.open(shop, {"evidence": {"judge": "jev"}})))
    assert "_API_KEY" in found[-1]


def test_a_hosted_judge_is_asked_once_a_stage_and_sees_what_the_trace_says(shop, service, tmp_path):
    packet = ask(QUESTION, shop, judge="jev", trace=tmp_path / "t.json")
    assert (packet.judge, [each.symbol for each in packet.citations]) == ("jev", ["deliver"])
    assert len(service.requests) == 2
    sent = [
        each["text"] for request in service.requests for each in request.json["state"]["candidates"].values()
    ]
    assert sent == [each["text"] for each in json.loads((tmp_path / "t.json").read_text())["observations"]]


def test_a_small_service_gets_batches_within_its_limit(shop, service, monkeypatch):
    monkeypatch.setenv("AGENT_HOOKS_JEV_QUESTION_TOKENS", "600")
    (shop / "big.py").write_text("def charge_orders():\n" + '    order = "\\\\\\"é"\n' * 300)
    packet = ask(QUESTION + " Really?" * 2000, shop, judge="jev")
    assert (packet.judge, [each.symbol for each in packet.citations]) == ("jev", ["deliver"])
    assert len(service.requests) > 2
    assert (
        max(len(json.dumps(each.json["state"], ensure_ascii=False)) for each in service.requests) <= 600 * 3
    )


def test_a_failed_service_falls_back_to_the_local_judge_and_says_so(shop, service):
    service.replies.append(Reply(401, {"error": "bad key"}))
    packet = ask(QUESTION, shop, judge="jev")
    assert (packet.judge, packet.citations) == ("local", ask(QUESTION, shop).citations)
    assert any("jev failed" in note for note in packet.notes)
    assert len(service.requests) == 1


def test_no_secret_reaches_a_hosted_judge(shop, service):
    files = [
        ".env",
        ".env.production",
        "deploy/id_rsa",
        "server.pem",
        "config/secrets.yml",
        "credentials.json",
    ]
    for name in files:
        (shop / name).parent.mkdir(exist_ok=True)
        (shop / name).write_text("order charged placed hidden_marker\n")
    key = "-----BEGIN PRIVATE KEY-----\\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"
    (shop / "account.json").write_text(f'{{"order": "hidden_marker", "k": "{key}"}}\n')
    token = "ghp_" + "a1B2c3D4" * 4
    (shop / "secrets.py").write_text(f'def charge_order():\n    return post("{token}")\n')
    ask(f"{QUESTION} {token}", shop, judge="jev")
    named = ask(QUESTION, shop, judge="jev", candidates=[*files, "account.json", "secrets.py"])
    sent = b"".join(request.raw for request in service.requests).decode()
    assert "charge_order" in sent
    assert "hidden_marker" not in sent
    assert token not in sent
    assert sum("withheld" in note for note in named.notes) == len(files) + 1


@pytest.mark.parametrize("folder", ["secrets", ".ssh"])
def test_a_secrets_file_is_withheld_when_named_from_inside_its_folder(repo, scripted, folder):
    repo.commit({f"{folder}/config": "order hidden_marker\n"})
    judge = scripted()
    packet = ask(QUESTION, repo.path / folder, judge=judge, candidates=["config"])
    assert not judge.shown
    assert f"{folder}/config was withheld" in packet.notes[0]


def test_a_folder_above_the_root_makes_no_file_a_secret(tmp_path):
    (root := tmp_path / "password-manager").mkdir()
    (root / "orders.yml").write_text("order: charged\n")
    assert ask(QUESTION, root, candidates=[root / "orders.yml"]).citations[0].path == "orders.yml"


@pytest.mark.parametrize("candidates", [None, ["order.py:10-60"]])
def test_a_private_key_is_masked_where_a_candidate_begins_inside_it(tmp_path, scripted, candidates):
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "keyLine0/" * 7 + ("\n" + "keyLine1+" * 7) * 50
    (tmp_path / "order.py").write_text(
        f'ORDER = """\n{key}\n-----END RSA PRIVATE KEY-----\n"""\n' + "charge(order)\n" * 9
    )
    judge = scripted()
    ask(QUESTION, tmp_path, judge=judge, candidates=candidates)
    shown = "".join(each.text for stage in judge.shown for each in stage)
    assert "-----END RSA" in shown
    assert "keyLine" not in shown


def test_a_recorded_judge_keeps_to_the_caller_s_candidates(shop, tmp_path):
    ask(QUESTION, shop, trace=tmp_path / "t.json")
    again = ask(QUESTION, shop, judge=f"recorded:{tmp_path / 't.json'}", candidates=["shop/mail.py::deliver"])
    assert [each.symbol for each in again.citations] == ["deliver"]


def test_a_trace_serves_as_a_recorded_judge_for_its_own_question_and_source(shop, scripted, tmp_path):
    recorded = f"recorded:{tmp_path / 't.json'}"
    judge = scripted(lambda each: (each.symbol == "deliver", 0.8))
    first = ask(QUESTION, shop, judge=judge, trace=tmp_path / "t.json")
    again = ask(QUESTION, shop, judge=recorded)
    assert (again.judge, again.citations) == ("recorded", first.citations)
    with pytest.raises(InputError, match="another question"):
        ask("What is a refund?", shop, judge=recorded)
    (shop / "shop/mail.py").write_text("def deliver(address, text):\n    pass\n")
    with pytest.raises(InputError, match="no judgment of the description of deliver"):
        ask(QUESTION, shop, judge=recorded)


def test_a_recorded_trace_is_not_asked_about_a_candidate_that_is_new(shop, scripted, tmp_path):
    first = ask("When is a payment declined?", shop, judge=scripted(), trace=tmp_path / "t.json")
    (shop / "shop/new.py").write_text("def retry():\n    return 'payment declined'\n")
    again = ask("When is a payment declined?", shop, judge=f"recorded:{tmp_path / 't.json'}")
    assert again.citations == first.citations


def test_the_scripted_example_packs_the_three_bodies_and_says_that_it_is_scripted():
    printed = subprocess.run([sys.executable, EXAMPLE], capture_output=True, text=True, check=True).stdout
    assert "Judge: scripted" in printed
    headings = [line.split()[1] for line in printed.splitlines() if ".py:" in line]
    assert headings == ["stream_with_context", "Flask.wsgi_app", "RequestContext.pop"]
