import json
from collections import Counter

from agent_hooks.plugin import Runtime, Tally
from triage.corpus import DATA
from triage.trial.agents import Reaction, controls, effect, rates, read_reactions, table


def tally(**hosts):
    return Tally(cases=[], apart=[], skipped=Counter(), hosts=Counter(hosts))


def test_right_is_over_all_errors_and_harmful_over_those_that_should_end():
    rows = [
        ("shrink", "retry", "shrink"),
        ("retry", "end", "retry"),
        ("end", "end", "end", 0, 0),
        ("end", "retry", "retry", 60, 8),
    ]
    assert rates([Reaction("host", "Agent 1", "id", *row) for row in rows]) == [
        ("Agent 1", 4, 25, 75, 50, 50, 30, 4)
    ]


def test_every_agent_was_played_the_same_check_rows():
    check = {
        row["id"]: row["action"]
        for row in map(json.loads, (DATA / "errors/check.jsonl").read_bytes().splitlines())
    }
    reactions = read_reactions()
    played = Counter(row.error for row in reactions)
    assert len(played) >= 60
    assert set(played.values()) == {len(rates(reactions))}
    assert all(check[row.error] == row.right for row in reactions)


def test_only_the_user_s_own_agents_are_controls():
    [pi] = [each for each in rates(read_reactions()) if each.agent.startswith("pi ")]
    [(name, score)] = controls(Runtime.open(), tally(pi=3, unmeasured=1)).items()
    assert (name.startswith(pi.agent), score) == (True, pi.right_alone)
    assert [row[0].split()[0] for row in table(tally(pi=3)).rows] == ["pi"]
    assert controls(Runtime.open(), tally()) == {}
    assert len(table(tally()).rows) == len(rates(read_reactions()))


def test_every_agent_is_right_more_often_with_triage_and_waits_less():
    for agent in rates(read_reactions()):
        assert agent.right_with_triage > agent.right_alone
        assert agent.seconds_with_triage < agent.seconds_alone


def test_the_effect_is_that_in_the_agent_that_the_user_runs_most():
    [pi] = [each for each in rates(read_reactions()) if each.agent.startswith("pi ")]
    sentence = effect(Runtime.open(), tally(unmeasured=9, pi=3, codex=1))
    assert f"{pi.agent} kept you waiting {pi.seconds_with_triage:.1f} seconds" in sentence
    assert f"against {pi.seconds_alone:.1f} without triage" in sentence
    assert "agent-hooks run" not in sentence
    assert "`agent-hooks run codex`" in effect(Runtime.open(), tally(codex=1))
    assert effect(Runtime.open(), tally()) == ""
