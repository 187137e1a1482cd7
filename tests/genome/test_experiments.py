import json

import pytest
from judge_server import ChatServer, JudgeServer
from support import command, write_claude_log


@pytest.fixture
def shop(repo):
    """A core that everything imports, and two leaves."""
    files = {f"part{number}.py": "import core\n" for number in range(130)}
    files |= {
        "core.py": "class Core: ...\n",
        "billing.py": "def refund_invoice(): ...\n",
        "shipping.py": "def track_parcel(): ...\n",
    }
    repo.commit(files)
    return repo


def score(repo, name, logs, *args, env=None):
    done = command("replay-eval", *logs, "--repo", repo.path, "--experiment", name, "--json", *args, env=env)
    return json.loads(done.stdout)["hooks"][name]


def search_then_read(repo, found, read):
    output = "Found files\n" + "\n".join(str(repo.path / name) for name in found)
    return [("Grep", {"pattern": "def"}, output), ("Read", {"file_path": str(repo.path / read)}, "text")]


def test_grep_rerank_scores_only_searches_that_held_the_answer(shop, tmp_path):
    turns = {
        "fix": search_then_read(shop, ["shipping.py", "billing.py"], "billing.py"),
        "break": search_then_read(shop, ["shipping.py", "billing.py"], "shipping.py"),
        "absent": search_then_read(shop, ["shipping.py", "billing.py"], "core.py"),
        "single": search_then_read(shop, ["billing.py"], "billing.py"),
        "read-before": search_then_read(shop, ["shipping.py", "billing.py"], "billing.py")[::-1],
    }
    logs = [
        write_claude_log(tmp_path / f"{name}.jsonl", shop, prompt="Refund the invoice", calls=calls)
        for name, calls in turns.items()
    ]
    result = score(shop, "grep-rerank", logs)
    assert (result["cases"], result["fixes"], result["breaks"]) == (2, 1, 1)
    assert sorted(result["skipped"].values()) == [1, 1, 1]
    assert "Of 4 searches that a read followed, 25% did not" in result["tables"][0]["note"]


def test_pool_picks_from_the_prompt_against_centrality(shop, tmp_path):
    logs = [
        write_claude_log(
            tmp_path / "a.jsonl", shop, prompt="Refund the invoice", edits=["billing.py", "new.py"]
        ),
        write_claude_log(tmp_path / "b.jsonl", shop, prompt="Go on", edits=["core.py"]),
    ]
    result = score(shop, "pool", logs)
    assert (result["cases"], result["fixes"], result["breaks"]) == (2, 1, 1)
    assert "is an experiment" in command("agent-hooks", "enable", "pool", "--force", status=2).stderr


def test_a_hosted_judge_sees_the_same_120_files_on_every_run(shop, tmp_path):
    logs = [write_claude_log(tmp_path / "a.jsonl", shop, prompt="Where is my order?", edits=["shipping.py"])]
    with JudgeServer(
        yes=lambda state, question: 0.9 if "track_parcel" in question["instructions"] else 0.1
    ) as judge:
        first = score(shop, "pool", logs, "--judge", "jev", env=judge.environment)
        assert score(shop, "pool", logs, "--judge", "jev", env=judge.environment) == first
    assert first["fixes"] == 1
    assert sum(len(request.json["questions"]) for request in judge.requests) == 120


def test_a_chat_model_is_asked_about_the_120_files_in_a_few_requests(shop, tmp_path):
    logs = [write_claude_log(tmp_path / "a.jsonl", shop, prompt="Where is my order?", edits=["shipping.py"])]
    with ChatServer() as judge:
        assert score(shop, "pool", logs, "--judge", "chat", env=judge.environment)["cases"] == 1
    assert sum(request.raw.count(b"need to open the file") for request in judge.requests) == 120
    assert len(judge.requests) <= 4


def test_a_secret_is_masked_before_the_task_is_cut_to_fit(shop, tmp_path):
    key = "ghp_" + "q7Zp2Lk9Xw4Rt8Vb3Nm6"
    prompt = "x " * 3868 + key  # the default limit cuts at 7,750 characters
    logs = [write_claude_log(tmp_path / "a.jsonl", shop, prompt=prompt, edits=["shipping.py"])]
    with JudgeServer() as judge:
        score(shop, "pool", logs, "--judge", "jev", env=judge.environment)
    assert {request.json["state"]["task"][-10:] for request in judge.requests} == {"x <secret>"}
