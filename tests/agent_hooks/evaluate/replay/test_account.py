"""The account's arithmetic, against figures worked out by hand."""

import pytest

from agent_hooks.evaluate.replay.account import CALLS, DEFINITIONS, MAIN, SUBAGENTS, HookOutput, account_for
from agent_hooks.evaluate.replay.steps import Prices, Steps, count_steps
from agent_hooks.evaluate.replay.worth import worth
from agent_hooks.evaluate.report.wording import worth_line
from agent_hooks.plugin import Tool, Use
from replay_corpus import Session, Step, Subagent, ToolCall, Turn, Usage

PRICES = Prices(cache_write=1.25, cache_read=0.1, output=5, input=0)
USAGE = Usage(input=0, cache_write=400, cache_read=4000, output=20)  # costs 1,000
TEXT = "a.py".ljust(400)  # 100 tokens


def step(usage=USAGE, compacted=False, **call):
    calls = (ToolCall(id="", name="", **call),) if call else ()
    return Step(calls=calls, usage=usage, compacted=compacted)


def find(path, usage=USAGE):
    return [step(usage, kind="list", listed=(path,)), step(usage, kind="read", reads=(path,))]


def turn(steps, prompt="Fix it", kind="typed", **more):
    return Turn(prompt=prompt, prompt_kind=kind, steps=tuple(steps), **more)


def session(*turns):
    return Session(id="s", log="", host="loop", turns=turns)


def account(*turns, text_for=lambda event: TEXT, text_within=None, tools=(), uses=()):
    offer = HookOutput(
        text_for=text_for,
        text_within=text_within,
        files_named=str.split,
        exists=lambda path: path != "new.py",
        tools=tools,
        uses=uses,
    )
    return account_for(session(*turns), offer, PRICES)


def test_text_is_written_once_and_then_read_and_saves_the_finds_that_it_names():
    result = worth([account(turn([*find("a.py"), *find("b.py"), *find("new.py")]))], finds=30)
    assert (result.ceiling, result.parts[MAIN].chances, result.break_even) == (1, 2, 17.5)
    assert result.cost == pytest.approx(100 * (1.25 + 5 * 0.1) / 1000, abs=0.006)
    assert not result.fails


def test_a_hook_is_asked_until_it_answers_and_gets_no_credit_for_earlier_finds():
    asked = []

    def text_for(event):
        asked.append(event.prompt)
        return None if event.prompt == "commit" else TEXT

    turns = turn(find("a.py"), "commit"), turn([step(), step()], "task"), turn([step()], "more")
    part = account(*turns, text_for=text_for).parts[MAIN]
    assert asked == ["commit", "task"]
    assert (part.hits, part.chances, part.cost) == (0, 1, pytest.approx(145))


@pytest.mark.parametrize(("again", "cost", "hits"), [(None, 135, 0), (TEXT, 135 + 145, 1)])
def test_a_compaction_drops_the_text_unless_the_hook_sends_it_again(again, cost, hits):
    steps = [step(), step(), step(compacted=True), *find("a.py")]
    texts = {("prompt", "Fix it"): TEXT, ("compaction", "Fix it"): again}
    part = account(turn(steps), text_for=lambda event: texts[event.kind, event.prompt]).parts[MAIN]
    assert (part.cost, part.hits) == (pytest.approx(cost), hits)


def test_text_is_paid_for_afresh_where_the_log_shows_no_cache():
    steps = [step(), step(Usage(cache_write=9000)), step(Usage(input=9000)), step()]
    assert account(turn(steps)).parts[MAIN].cost == pytest.approx(125 + 125 + 100 + 10)


def test_a_subagents_step_counts_in_proportion_to_its_cost():
    agent = Subagent(id="x", brief="Look", steps=tuple(find("a.py", Usage(cache_read=2500))))
    only_briefs = {"Look": TEXT}
    made = account(turn([step()], subagents=(agent,)), text_for=lambda event: only_briefs.get(event.prompt))
    part = worth([made], finds=0).parts[SUBAGENTS]
    assert (part.hits, part.ceiling, part.cost) == (1, 0.25, pytest.approx(0.135, abs=0.006))


def test_a_tool_pays_for_its_definition_and_its_misses_less_the_output_that_it_replaces():
    tool = Tool(name="t", description="d" * 346, schema={}, call=str)
    uses = [Use(step=0, size=4000, saved=2, replaced=3600), Use(step=2, size=400)]
    steps = [*find("a.py"), step(), step(), step(compacted=True)]
    parts = account(turn(steps), tools=[tool], uses=uses).parts
    assert parts[DEFINITIONS].cost == pytest.approx(100 * (1.25 + 4 * 0.1))
    assert parts[CALLS].cost == pytest.approx(100 * (1.25 + 2 * 0.1) + 100 * 1.25)
    assert (parts[CALLS].saved, parts[CALLS].hits, parts[CALLS].chances) == (2, 1, 2)
    assert parts[MAIN].saved == 0  # the call has saved that find already


def test_each_size_has_its_own_ceiling_and_cost():
    made = account(turn(find("a.py")), text_within=lambda event, size: ("a.py" * (size > 600)).ljust(size))
    assert [(part.saved, part.cost) for part in made.sizes.values()][:2] == [(0, 202.5), (1, 421.875)]


def test_a_plan_never_counts():
    assert account(turn(find("a.py"), kind="plan")) is None


@pytest.mark.parametrize(("finds", "text", "fails"), [(29, TEXT, False), (30, TEXT, True), (30, "", False)])
def test_only_unasked_text_fails_and_only_from_30_finds(finds, text, fails):
    made = account(turn(find("b.py")), text_for=lambda event: text, uses=[Use(step=0, size=400)])
    result = worth([made], finds)
    assert (result.pays, result.fails, result.break_even, result.interval) == (
        False,
        fails,
        None,
        (None, None),
    )


@pytest.mark.parametrize(
    ("finds", "ending"), [(29, "too few searches yet to judge by."), (30, "cannot pay for itself.")]
)
def test_the_scorecard_does_not_judge_an_account_that_the_gate_does_not(finds, ending):
    result = worth([account(turn(find("b.py")))], finds)
    assert worth_line(result, Steps(finds=finds)).endswith(ending)


def test_the_interval_is_drawn_by_session():
    result = worth([account(turn(find(path))) for path in ["a.py", "b.py"] * 50], finds=100)
    assert (result.ceiling, result.break_even) == (50, 27)
    assert result.ceiling_interval == pytest.approx((40, 60), abs=1)
    assert result.interval == pytest.approx((13.5 / 0.6, 13.5 / 0.4), abs=1)


def test_usage_that_was_not_logged_is_estimated_from_the_text_and_said_to_be():
    steps = [step(None, kind="other", result_size=4000), step(None)]
    made = account(turn(steps, "p" * 400))
    assert made.spent == pytest.approx(12_100 * 1.25 + 12_100 * 0.1 + 1000 * 1.25)
    assert worth([made], finds=0).estimated


def test_money_needs_a_price():
    logged = session(turn(find("a.py")))
    assert count_steps(logged, PRICES).dollars is None
    assert count_steps(logged, PRICES._replace(input=3)).dollars == pytest.approx(0.006)
