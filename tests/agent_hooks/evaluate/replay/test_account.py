"""The account's arithmetic, against figures worked out by hand."""

import pytest

from agent_hooks.evaluate.replay.account import CALLS, DEFINITIONS, MAIN, SUBAGENTS, HookOutput, account_for
from agent_hooks.evaluate.replay.token_sizes import TextKind, TokenSizes
from agent_hooks.evaluate.replay.worth import worth as worth_with
from agent_hooks.plugin import Tool, Use
from replay_corpus import Session, Step, Subagent, ToolCall, Turn, Usage
from replay_corpus.costs import Prices, session_calls

USAGE = Usage(input=0, cache_write=400, cache_read=4000, output=20)  # costs as much as 1,000 input tokens
SONNET, HAIKU = "claude-sonnet-4-6", "claude-haiku-4-5"  # $3 and $1 for a million input tokens
SIZES = TokenSizes(
    {TextKind(model, paths): (10, 400, 100) for model in ("", SONNET, HAIKU) for paths in (False, True)}
)
TEXT = "a.py".ljust(400)  # 100 tokens


def worth(accounts, finds):
    return worth_with(accounts, finds, SIZES)


def cost(amount):
    return SIZES.cost(amount.cost)


def step(usage=USAGE, compacted=False, model="", **call):
    calls = (ToolCall(id="", name="", **call),) if call else ()
    return Step(calls=calls, usage=usage, compacted=compacted, model=model)


def find(path, usage=USAGE, model=""):
    return [
        step(usage, model=model, kind="list", listed=(path,)),
        step(usage, model=model, kind="read", reads=(path,)),
    ]


def turn(steps, prompt="Fix it", kind="typed", **more):
    return Turn(prompt=prompt, prompt_kind=kind, steps=tuple(steps), **more)


def session(*turns):
    return Session(id="s", log="", host="loop", turns=turns)


def account(*turns, text_for=lambda event: TEXT, text_within=None, tools=(), uses=(), fixed_size=0):
    output = HookOutput(
        text_for=text_for,
        text_within=text_within,
        files_named=str.split,
        exists=lambda path: path != "new.py",
        tools=tools,
        uses=uses,
        fixed_size=fixed_size,
    )
    return account_for(session(*turns), session_calls(session(*turns), Prices()), output, Prices().relative)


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
    assert (part.hits, part.chances, cost(part)) == (0, 1, pytest.approx(145))


@pytest.mark.parametrize(("again", "expected", "hits"), [(None, 135, 0), (TEXT, 135 + 145, 1)])
def test_a_compaction_drops_the_text_unless_the_hook_sends_it_again(again, expected, hits):
    steps = [step(), step(), step(compacted=True), *find("a.py")]
    texts = {("prompt", "Fix it"): TEXT, ("compaction", "Fix it"): again}
    part = account(turn(steps), text_for=lambda event: texts[event.kind, event.prompt]).parts[MAIN]
    assert (cost(part), part.hits) == (pytest.approx(expected), hits)


def test_text_is_paid_for_afresh_where_the_log_shows_no_cache():
    only_the_top = Usage(cache_read=2000, cache_write=7000, cache_write_1h=7000)
    steps = [step(), step(Usage(cache_write=9000)), step(Usage(input=9000)), step(), step(only_the_top)]
    assert cost(account(turn(steps)).parts[MAIN]) == pytest.approx(125 + 125 + 100 + 10 + 200)


def test_a_subagents_step_counts_in_proportion_to_its_cost():
    agent = Subagent(id="x", brief="Look", steps=tuple(find("a.py", Usage(cache_write=40, cache_read=2000))))
    only_briefs = {"Look": TEXT}
    made = account(turn([step()], subagents=(agent,)), text_for=lambda event: only_briefs.get(event.prompt))
    part = worth([made], finds=0).parts[SUBAGENTS]
    assert (part.hits, part.ceiling, part.cost) == (1, 0.25, pytest.approx(0.135, abs=0.006))


def test_a_tool_pays_for_its_definition_and_its_misses_less_the_output_that_it_replaces():
    tool = Tool(name="t", description="d" * 346, schema={}, call=str)
    uses = [Use(step=0, size=4000, saved=2, replaced=3600), Use(step=2, size=400)]
    steps = [*find("a.py"), step(), step(), step(compacted=True)]
    parts = account(turn(steps), tools=[tool], uses=uses).parts
    assert cost(parts[DEFINITIONS]) == pytest.approx(100 * (1.25 + 4 * 0.1))
    assert cost(parts[CALLS]) == pytest.approx(100 * (1.25 + 2 * 0.1) + 100 * 1.25)
    assert (parts[CALLS].saved, parts[CALLS].hits, parts[CALLS].chances) == (2, 1, 2)
    assert parts[MAIN].saved == 0  # the call has saved that find already


@pytest.mark.parametrize(("text", "tokens"), [(TEXT, 100), ("a.py b.py c.py".ljust(400), 200)])
def test_a_list_of_paths_has_its_own_bytes_a_token(text, tokens):
    sizes = TokenSizes({TextKind("", False): (10, 400, 100), TextKind("", True): (10, 400, 200)})
    made = account(turn([step()]), text_for=lambda event: text)
    assert sizes.cost(made.parts[MAIN].cost) == pytest.approx(1.25 * tokens)


def test_each_size_has_its_own_ceiling_and_cost():
    made = account(turn(find("a.py")), text_within=lambda event, size: ("a.py" * (size > 600)).ljust(size))
    assert [(part.saved, cost(part)) for part in made.sizes.values()][:2] == [(0, 202.5), (1, 421.875)]


def test_a_plan_never_counts():
    assert account(turn(find("a.py"), kind="plan")) is None


def test_a_fixed_text_is_charged_to_every_step_of_a_plan_and_saves_nothing_there():
    turns = turn([step()], "", kind="none"), turn([*find("a.py"), step(compacted=True)], kind="plan")
    part = account(*turns, fixed_size=len(TEXT)).parts[MAIN]
    assert (cost(part), part.saved) == (pytest.approx(125 + 10 + 10 + 125), 0)


@pytest.mark.parametrize(("size", "finds", "fails"), [(1450, 30, False), (1500, 30, True), (1500, 29, False)])
def test_a_break_even_over_half_fails_from_30_finds(size, finds, fails):
    result = worth([account(turn(find("a.py")), text_for=lambda event: "a.py".ljust(size))], finds)
    assert (result.break_even, result.fails) == (pytest.approx(size * 1.35 / 40, abs=0.06), fails)


@pytest.mark.parametrize(("replaced", "fails"), [(0, True), (800, False)])
def test_a_tool_must_pay_too_and_does_if_it_replaces_more_than_it_adds(replaced, fails):
    made = account(
        turn(find("b.py")), text_for=lambda event: "", uses=[Use(step=0, size=400, replaced=replaced)]
    )
    result = worth([made], finds=30)
    assert (result.fails, result.cost < 0, result.break_even) == (fails, not fails, None)


def test_dollars_follow_each_calls_model_and_leave_out_sessions_with_no_price():
    agent = Subagent(id="x", brief="Look", steps=tuple(find("a.py", model=HAIKU)))
    priced, unknown = (
        account(turn(find("a.py", model=SONNET), subagents=(agent,))),
        account(turn(find("a.py"))),
    )
    result = worth([priced, unknown], finds=0)
    assert (result.ceiling_dollars, result.cost_dollars) == pytest.approx((0.004, 0.00054))
    assert (result.ceiling, result.cost) == pytest.approx((1 + 1 / 3 + 1, 0.18 + 0.135), abs=0.006)
    assert worth([unknown], finds=0).cost_dollars is None


def test_the_interval_is_drawn_by_session():
    result = worth([account(turn(find(path))) for path in ["a.py", "b.py"] * 50], finds=100)
    assert (result.ceiling, result.break_even) == (50, 27)
    assert result.ceiling_interval == pytest.approx((40, 60), abs=1)
    assert result.interval == pytest.approx((13.5 / 0.6, 13.5 / 0.4), abs=1)


def test_an_account_with_no_logged_usage_is_an_estimate_with_no_dollars():
    result = worth([account(turn(find("a.py", usage=None, model=SONNET)))], finds=0)
    assert (result.estimated, result.ceiling, result.ceiling_dollars) == (True, 1, None)
