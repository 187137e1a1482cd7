"""What release 0.2.0 stored for a user who scored, enabled, shared and used its hooks still opens whole."""

import json
import shutil
from pathlib import Path

import pytest
from support import GitRepo, command

from agent_hooks.base.repo import find_repo
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.sharing import shared_result
from replay_corpus import read_corpus, total_usage

STORED = json.loads((Path(__file__).parent / "0.2.0/stored.json").read_text())


@pytest.fixture
def project(home, monkeypatch):
    repo = GitRepo(home / "project")
    repo.commit({"shop/part0.py": "x = 2\n"})
    key = find_repo(repo.path).key
    for name, text in STORED.items():
        path = home / name.replace("<KEY>", key)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("<HOME>", str(home)))
    monkeypatch.chdir(repo.path)
    return repo


def test_config_receipts_and_verdicts_give_the_same_hooks(project):
    gate = Gate(find_repo(project.path))
    assert [hook.name for hook in gate.hooks if gate.is_active(hook.name)] == ["genome", "triage"]
    assert gate.status("genome").receipt.basis == {"user": 35, "bundled": 0}
    assert gate.holdout("genome") == 50
    lecter = gate.status("evidence")
    assert (lecter.forced, lecter.receipt.version, lecter.worse) == (True, "0.2.0", ["tokens"])


def test_a_teams_result_can_still_be_accepted(project):
    assert shared_result(Gate(find_repo(project.path)), "genome").verdict == "pass"


@pytest.mark.parametrize("source", ["the record of use", "an export"])
def test_impact_counts_the_same_sessions(project, home, source):
    usage = home / ".local/state/agent-hooks/usage"
    if source == "an export":
        shutil.rmtree(usage)
    else:
        next(usage.glob("*.counts.json")).unlink()
    named = [home / "counts.json"] if source == "an export" else []
    result = json.loads(command("agent-hooks", "impact", "--json", *named).stdout)
    assert result["sessions"] == 4
    assert [result["hooks"][name]["use"]["texts"] for name in ("genome", "evidence")] == [4, 4]


def test_a_log_that_its_recorder_wrote_is_read_whole(project, home):
    corpus = read_corpus(project.path, [home / "sessions.jsonl"])
    [session] = corpus
    [turn] = session.turns
    assert (turn.prompt, turn.reply, session.edited) == ("Rename greet to welcome", "Done.", ["app.py"])
    assert (total_usage(session.steps).total, turn.errors[0].status, corpus.problems) == (1980, 400, [])
