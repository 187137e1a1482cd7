import pytest

import agent_hooks
from agent_hooks.plugin import Failure, Runtime
from triage.live import diagnose
from triage.rule.rule import decide

MINE = '[[triage.patterns]]\nname = "mine"\nkind = "overloaded"\n'


def decided(message, status=None, repo=None):
    return decide(Runtime.open(repo), Failure(message=message, status=status))


def test_your_pattern_comes_before_the_built_in_ones(configure):
    configure(MINE + "match = 'POOL_\\d+ quota exceeded'\nstatus = 400\nexample = 'pool_1 quota exceeded'")
    assert decided("Pool_7 quota exceeded", 400).rule == "mine"
    assert decided("Pool_7 quota exceeded", 403).kind == "quota"


def test_a_repository_can_add_phrases_but_no_expression(repo, caplog):
    phrase = '[[triage.phrases]]\nname = "ours"\nkind = "network"\ntext = "(a+)+$ went away"\n'
    repo.write({"agent-hooks.toml": MINE + "match = '(a+)+$'\n" + phrase})
    assert decided("a" * 100 + "!", repo=repo.path).decided_by == "default"
    assert decided("(A+)+$ went\n away", repo=repo.path).rule == "ours"
    assert "triage.patterns is ignored" in caplog.text


@pytest.mark.parametrize(
    ("config", "told"),
    [
        (MINE + "match = '('", "is not a regular expression"),
        (MINE, "needs match"),
        (MINE + "mach = 'x'", "nearest is 'match'"),
        (MINE.replace("overloaded", "overload") + "match = 'x'", "nearest is 'overloaded'"),
        (MINE + "match = 'x'\nstatus = '429'", "needs a status"),
        (MINE + "match = 'x'\nexample = 'y'", "its own example"),
        ("[triage]\npatterns = ['x']", "must be a table"),
    ],
)
def test_a_bad_pattern_is_named(configure, config, told):
    configure(config)
    with pytest.raises(agent_hooks.InputError, match=f"entry 1 of triage.patterns .*{told}"):
        decided("x")
    assert told in next(diagnose(Runtime.open()))


def test_inside_an_agent_a_bad_pattern_raises_nothing(configure, triage_on, caplog):
    configure(MINE)
    assert agent_hooks.load().on_model_error("Overloaded").action == "end"
    assert "needs match" in caplog.text
