"""The bill, against figures worked out by hand, and through `replay-eval` on real logs and repositories."""

import json
import random
from datetime import timedelta

import pytest
from support import EPOCH, command

from agent_hooks.evaluate.replay.bill import spending_of, total_bill
from agent_hooks.evaluate.replay.instructions import instruction_sizes
from replay_corpus import Session, Step, Subagent, Turn, Usage
from replay_corpus.costs import Prices, session_calls
from replay_corpus.model import Added

HAIKU = "claude-haiku-4-5"  # $1 for a million input tokens, so a millionth of a dollar is one token


def step(*, new=0, cached=0, output=0, minute=0, hour_cache=False, model=HAIKU, compacted=False, **added):
    usage = Usage(cache_write=new, cache_read=cached, output=output, cache_write_1h=new * hour_cache)
    time = EPOCH + timedelta(minutes=minute)
    return Step(usage=usage, model=model, time=time, compacted=compacted, added=Added(**added))


def bill_of(*steps, others=(), instructions=None):
    turn = Turn(steps=steps, subagents=(Subagent(steps=tuple(others)),))
    session = Session(id="s", log="", host="loop", turns=(turn,))
    return total_bill([spending_of(session, session_calls(session, Prices()), Prices(), instructions or {})])


def in_tokens(amounts):
    return {name: round(amount * 1e6) for name, amount in amounts.items() if amount}


def test_each_prompt_is_shared_among_what_it_holds():
    bill = bill_of(
        step(new=8000, output=1000),
        step(cached=8000, new=8000, reads=5000, commands=2000),
        step(new=10_000, compacted=True),
        others=[step(new=800)],
    )
    assert in_tokens(bill.parts) == {
        "opening": 10_000 + 5400 + 10_000,
        "output": 5000,
        "reads": 3375,
        "prompts": 2500,
        "commands": 1350,
        "subagents": 1000,
        "own_text": 675,
    }


def test_parts_models_and_months_add_up_whatever_the_log_holds():
    draw = random.Random(0)

    def any_step():
        sizes = {
            name: draw.choice([0, draw.randrange(9000)])
            for name in ("new", "cached", "output", "reads", "own_text")
        }
        model = draw.choice([HAIKU, "gpt-5.4", "house", ""])
        logged = step(**sizes, model=model, minute=draw.randrange(99_000), compacted=draw.random() < 0.1)
        return draw.choice([logged] * 8 + [Step(model=model), Step(cost=0.01)])

    for _ in range(200):
        bill = bill_of(*(any_step() for _ in range(12)), others=[any_step()])
        for amounts in (bill.parts, bill.by_model, bill.by_month):
            assert sum(amounts.values()) == pytest.approx(bill.dollars, abs=1e-5)
            assert min(amounts.values()) >= 0


@pytest.mark.parametrize(
    ("minute", "hour_cache", "compacted", "tokens"),
    [
        (6, False, False, 9200),
        (4, False, False, 0),
        (59, True, False, 0),
        (61, True, False, 15_200),
        (6, False, True, 0),
    ],
)
def test_only_a_pause_longer_than_the_caches_life_is_an_expiry(minute, hour_cache, compacted, tokens):
    again = step(cached=2000, new=9000, minute=minute, hour_cache=hour_cache, compacted=compacted)
    assert bill_of(step(new=10_000, hour_cache=hour_cache), again).cache_expiry * 1e6 == pytest.approx(tokens)


def test_text_is_priced_at_the_bytes_a_token_that_the_log_shows_and_an_image_does_not_move_them():
    def thread(length):
        steps = [step(new=1000, cached=1000 * number, reads=2000) for number in range(length)]
        return [*steps, step(cached=1000 * length, new=50_000, reads=2000)]

    measured = bill_of(*thread(11), instructions={"AGENTS.md": 2000})
    assert measured.bytes_per_token == {HAIKU: 2}
    assert in_tokens(measured.instructions) == {"AGENTS.md": 1250 + 11 * 100}
    assert bill_of(*thread(10)).bytes_per_token == {HAIKU: None}


def test_instruction_files_are_those_that_the_agent_loaded_at_that_commit(repo):
    imports = "See @docs/style.md and @../outside.md, but not `@docs/long.md` or me@docs/long.md.\n"
    files = {"AGENTS.md": imports, "docs/style.md": "@../AGENTS.md", "docs/long.md": "x" * 99}
    before = repo.commit(files)
    (repo.path / "CLAUDE.md").symlink_to("docs/long.md")
    after = repo.commit()
    assert instruction_sizes(repo.path, before, "claude-code") == {
        "AGENTS.md": len(imports),
        "docs/style.md": 13,
    }
    assert instruction_sizes(repo.path, after, "claude-code") == {"CLAUDE.md": 99}
    assert instruction_sizes(repo.path, after, "codex") == {"AGENTS.md": len(imports)}
    assert instruction_sizes(repo.path, after, "gemini-cli") == {}
    assert instruction_sizes(repo.path, "0" * 40, "codex") == {}


@pytest.fixture
def log(repo, tmp_path, monkeypatch):
    """A plan and a typed task that each cost $1.35 on Haiku, and a session on a model with no price."""
    commit = repo.commit({"CLAUDE.md": "x" * 27_000, "a.py": ""})
    repo.commit({"CLAUDE.md": "x"})
    monkeypatch.chdir(repo.path)
    records = []
    for number, (prompt, model) in enumerate(
        [("Implement the following plan:\n\n# Plan", HAIKU), ("Fix it", HAIKU), ("Try it", "house")]
    ):
        header = {"format": "agent-hooks-session", "version": 1, "cwd": str(repo.path), "commit": commit}
        records += [
            {"type": "session", "id": f"s{number}", "time": 1_790_000_000 + number * 3_000_000, **header},
            {"type": "prompt", "text": prompt},
            {"type": "step", "model": model, "usage": {"cache_write": 1_000_000}},
            {
                "type": "tool_call",
                "id": f"c{number}",
                "name": "read",
                "input": {"path": "a.py"},
                "result": "ok",
            },
            {"type": "step", "model": model, "usage": {"cache_read": 1_000_000}},
        ]
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return tmp_path / "log.jsonl"


def screen(*args):
    return " ".join(command("replay-eval", *args).stdout.split())


def test_the_screen_opens_with_dollars_and_names_what_has_no_price(log, replay, home):
    text = screen(log, "--hook", "genome")
    assert text.startswith("Your 3 sessions cost $2.70 at list prices, Sep 2026 to Oct 2026.")
    assert "CLAUDE.md (about $0.03)" in text
    assert "No price is known for house, so 2.0 million tokens are not priced." in text
    config = home / ".config/agent-hooks/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text("[prices.per_million.house]\ninput = 2\noutput = 8\n")
    bill = replay(log, "--hook", "genome")["bill"]
    assert (bill["by_model"], bill["unpriced_tokens"]) == ({HAIKU: 2.7, "house": 2.7}, 0)
    assert bill["by_month"] == {"2026-09": 1.35, "2026-10": 1.35, "2026-11": 2.7}
    config.write_text("[prices.per_million.house]\ninput = 2\n")
    assert "dollars for input and output" in command("replay-eval", log, status=2).stderr


def test_a_subagent_whose_calls_are_not_logged_is_said_to_be_missing(log):
    records = [
        {"type": "subagent", "id": "lost", "brief": "Look"},
        {"type": "subagent", "id": "kept", "brief": "Look again"},
        {"type": "step", "agent": "kept", "model": HAIKU, "usage": {"input": 1}},
    ]
    log.write_text(log.read_text() + "".join(json.dumps(record) + "\n" for record in records))
    assert "Not counted: 1 subagent with no logged usage." in screen(log, "--hook", "triage-compaction")


def test_a_context_file_is_charged_whole_to_every_session_and_gets_no_verdict_on_the_screen(
    log, replay, tmp_path
):
    (tmp_path / "RULES.md").write_text("x" * 270_000)
    worth = replay(log, "--context-file", tmp_path / "RULES.md")["hooks"]["outside"]["worth"]
    assert (worth["sessions"], worth["cost_dollars"]) == (3, pytest.approx(0.27))
    text = screen(log, "--context-file", tmp_path / "RULES.md")
    assert "It costs $0.27 (10% of the bill)" in text
    assert "no reason to delete good instructions" in text
    assert "FAIL" not in text and "TOO FEW" not in text
