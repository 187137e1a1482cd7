"""A hook that `impact` found worse is off until the user enables it again."""

import json

import pytest
from support import command

import agent_hooks
from agent_hooks.base.repo import find_repo
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.verdicts import overrule_verdict, read_verdicts, save_verdict


@pytest.fixture
def repo_with_toy_on(toy_plugin, project, user_config):
    user_config.write_text("[toy]\nenabled = true\nforce = true\n")
    return find_repo()


def test_it_is_off_and_said_to_be_until_it_is_enabled_again(toy_plugin, record, status):
    record(6)
    command("agent-hooks", "enable", "toy")
    save_verdict(find_repo(), "toy", ["steps"], 80)
    assert agent_hooks.load().context("a") == ""
    assert "toy stays off: `impact`" in command("agent-hooks", "setup", "--yes", "--host", "pi").stdout
    assert (status("toy")["state"], status("toy")["next"]) == (
        "worse",
        "It stays off unless you run `agent-hooks enable toy`.",
    )
    command("agent-hooks", "enable", "toy")
    assert agent_hooks.load().context("a") == "files under src"
    assert "You enabled it again" in status("toy")["worse"]


@pytest.mark.parametrize(
    ("overruled", "measures", "sessions", "is_on", "kept"),
    [
        (False, [], 20, False, ["steps"]),
        (False, ["tokens"], 20, False, ["steps"]),
        (False, [], 200, False, ["steps"]),
        (True, ["steps"], 80, True, ["steps"]),
        (True, [], 20, True, ["steps"]),
        (True, ["tokens"], 200, False, ["tokens"]),
        (True, [], 200, True, []),
    ],
)
def test_a_later_comparison(repo_with_toy_on, overruled, measures, sessions, is_on, kept):
    repo = repo_with_toy_on
    save_verdict(repo, "toy", ["steps"], 80)
    if overruled:
        overrule_verdict(repo, "toy")
    save_verdict(repo, "toy", measures, sessions)
    assert Gate(repo).is_active("toy") == is_on
    assert [key for verdict in read_verdicts(repo).values() for key in verdict.measures] == kept


def test_a_verdict_stored_without_its_number_of_sessions_counts(repo_with_toy_on, home):
    repo = repo_with_toy_on
    (folder := home / ".local/state/agent-hooks/usage").mkdir(parents=True)
    (folder / f"{repo.key}.worse.json").write_text(
        json.dumps({"format": 1, "worse": {"toy": ["steps"], "wide": []}})
    )
    save_verdict(repo, "toy", [], 20)
    assert not Gate(repo).is_active("toy")
    overrule_verdict(repo, "toy")
    save_verdict(repo, "toy", ["steps"], 80)
    assert Gate(repo).is_active("toy")
