"""The price of each call, against the price library's own arithmetic and figures worked out by hand."""

import random
from datetime import UTC, datetime, timedelta

import genai_prices
import pytest

from replay_corpus import Session, Step, Subagent, Turn, Usage
from replay_corpus.costs import Prices, session_calls
from replay_corpus.model import Added

SONNET, HAIKU = "claude-sonnet-4-5-20250929", "claude-haiku-4-5"
USAGE = Usage(input=1000, cache_write=30_000, cache_write_1h=10_000, cache_read=100_000, output=2000)
AT_LIST = 0.003 + 0.075 + 0.06 + 0.03 + 0.03


def priced(*steps, others=(), total=None, **chosen):
    turn = Turn(steps=steps, subagents=(Subagent(steps=tuple(others)),))
    session = Session(id="s", log="", host="loop", turns=(turn,), cost=total)
    return session_calls(session, Prices(chosen)).all


def dollars(*steps, **options):
    return [call.dollars for call in priced(*steps, **options)]


@pytest.mark.parametrize("model", [SONNET, "claude-opus-4-6", "gpt-5.4", "gemini-2.5-pro", "deepseek-chat"])
def test_tiers_dates_and_both_caches_agree_with_the_library(model):
    draw = random.Random(0)
    for _ in range(30):
        plain, short, long, read, output = (draw.randrange(120_000) for _ in range(5))
        usage = Usage(plain, short + long, read, output, cache_write_1h=long)
        time = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=draw.randrange(6000))
        theirs = genai_prices.Usage(
            input_tokens=usage.prompt,
            cache_write_tokens=usage.cache_write,
            cache_write_1h_tokens=long,
            cache_read_tokens=read,
            output_tokens=output,
        )
        expected = genai_prices.calc_price(theirs, model, genai_request_timestamp=time).total_price
        assert dollars(Step(model=model, usage=usage, time=time)) == pytest.approx([float(expected)])


@pytest.mark.parametrize(
    "name",
    [
        "anthropic/claude-sonnet-4.5",
        "github-copilot/claude-sonnet-4.5",
        "global.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "claude-sonnet-4-5@20250929",
    ],
)
def test_a_model_is_found_under_the_names_that_providers_give_it(name):
    assert dollars(Step(model=name, usage=USAGE)) == pytest.approx([AT_LIST])


@pytest.mark.parametrize(
    "step", [Step(model="house-model", usage=USAGE), Step(usage=USAGE), Step(model=SONNET)]
)
def test_nothing_is_priced_by_a_guess(step):
    assert [call.rates for call in priced(step)] == [None]


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ({}, [AT_LIST, AT_LIST / 3, 0, 7]),
        ({"input": 6.0}, [2 * AT_LIST] * 4),
        ({"cache_read": 0.0}, [AT_LIST - 0.03, AT_LIST / 3 - 0.01, 0, 7]),
        ({"per_million": {"claude-sonnet-4-5": {"output": 30}}}, [AT_LIST + 0.03, AT_LIST / 3, 0, 7]),
        ({"per_million": {"House": {"input": 3, "output": 15}}}, [AT_LIST, AT_LIST / 3, AT_LIST, AT_LIST]),
    ],
)
def test_the_users_price_comes_first_then_the_logs_then_the_lists(chosen, expected):
    steps = [Step(model=model, usage=USAGE) for model in (SONNET, HAIKU, "house")]
    assert dollars(*steps, Step(model="house", usage=USAGE, cost=7), **chosen) == pytest.approx(expected)


def test_a_sessions_logged_total_is_shared_among_its_calls():
    main, other = Step(model=SONNET, usage=USAGE), Step(model=HAIKU, usage=USAGE)
    assert dollars(main, Step(), others=[other], total=8) == pytest.approx([6, 0, 2])
    assert dollars(main, others=[Step(model="house", usage=USAGE)], total=8) == pytest.approx([4, 4])
    assert dollars(main, total=8, input=3.0) == pytest.approx([AT_LIST])


def test_usage_that_was_not_logged_is_estimated_from_the_text():
    steps = Step(added=Added(prompts=270)), Step(added=Added(reads=2700)), Step(compacted=True)
    assert [call.usage for call in priced(*steps)] == [
        Usage(cache_write=12_100),
        Usage(cache_write=1000, cache_read=12_100),
        Usage(cache_write=12_000),
    ]
