import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_hooks import InputError
from agent_hooks.judge import JudgeError
from evidence import Judgment, ask
from evidence.answer.packing import pack, pack_by_value
from evidence.values import Budgets, Candidate, Reference, split_lines

QUESTION = "How is an order placed and charged?"


def symbols(packet):
    return list(dict.fromkeys(citation.symbol for citation in packet.citations))


@pytest.fixture
def many(tmp_path):
    (tmp_path / "jobs.py").write_text(
        "".join(f"def job_{n}():\n    return run_task({n})\n\n" for n in range(100))
    )
    return tmp_path


def number(observation):
    return int(observation.symbol.removeprefix("job_"))


def test_the_first_judgment_decides_what_the_second_sees(many, scripted):
    judge = scripted(lambda each: (each.stage == "body" and number(each) % 2 == 0, number(each) / 100))
    packet = ask("run a task", many, judge=judge)
    descriptions, bodies = judge.shown
    assert [len(descriptions), len(bodies)] == [64, 16]
    best = sorted(map(number, descriptions), reverse=True)[:16]
    assert list(map(number, bodies)) == best, "dropped on their descriptions, and shortlisted all the same"
    assert symbols(packet) == [f"job_{n}" for n in best if n % 2 == 0]


def test_ties_keep_the_order_in_which_they_were_shown(many, scripted):
    judge = scripted()
    packet = ask("run a task", many, judge=judge)
    assert symbols(packet) == [each.symbol for each in judge.shown[0][:16]]


def test_budgets_are_settings(many, scripted, monkeypatch):
    monkeypatch.setenv("AGENT_HOOKS_EVIDENCE_CANDIDATES", "10")
    monkeypatch.setenv("AGENT_HOOKS_EVIDENCE_SHORTLIST", "3")
    judge = scripted()
    ask("run a task", many, judge=judge)
    assert list(map(len, judge.shown)) == [10, 3]


def test_an_item_that_is_too_big_costs_only_itself(shop, scripted):
    scores = {"place_order": 0.9, "deliver": 0.8}
    judge = scripted(lambda each: (each.symbol in scores, scores.get(each.symbol, 0)))
    packet = ask(QUESTION, shop, judge=judge, max_bytes=100)
    assert symbols(packet) == ["deliver"]
    assert [(each.symbol, each.what) for each in packet.left_out] == [("place_order", "body")]


def test_a_long_docstring_is_left_out_only_for_lack_of_room(shop, scripted):
    judge = scripted(lambda each: (each.symbol == "place_order", 0.9))
    tight, roomy = (ask(QUESTION, shop, judge=judge, max_bytes=size) for size in (200, 2000))
    assert [(each.start_line, each.end_line) for each in tight.citations] == [(5, 5), (11, 13)]
    assert [(each.start_line, each.end_line, each.what) for each in tight.left_out] == [(6, 10, "docstring")]
    assert [(each.start_line, each.end_line) for each in roomy.citations] == [(5, 13)]
    assert not roomy.left_out


@pytest.mark.parametrize(
    ("keep", "score", "weak"), [(True, 0.5, False), (True, 0.49, True), (False, 1, True)]
)
def test_weak_evidence_is_flagged(shop, scripted, keep, score, weak):
    assert ask(QUESTION, shop, judge=scripted(lambda each: (keep, score))).weak is weak


@pytest.mark.parametrize(
    ("best", "min_value", "expected"), [(1, 0, [0, 2, 3]), (2, 0, [0, 1]), (1, 0.01, [0, 2])]
)
def test_after_the_best_a_small_body_goes_before_a_large_one_that_scores_more(best, min_value, expected):
    scored = [(1.0, 100), (0.6, 2000), (0.5, 100), (0.1, 100)]
    bodies = {n: b"x" * size for n, (_, size) in enumerate(scored)}
    place = {"snapshot": "live", "sha256": "", "start_byte": 0, "start_line": 1, "end_line": 1}
    candidates = [
        Candidate(reference=Reference(path=f"{n}.py", end_byte=size, **place), symbol="", prior=prior)
        for n, (prior, size) in enumerate(scored)
    ]
    budgets = Budgets(
        candidates=4, shortlist=4, max_bytes=2150, best=best, text_bytes=9000, min_value=min_value
    )
    assert pack_by_value(candidates, bodies, budgets).candidates == expected


def test_the_local_judge_flags_a_question_that_the_source_cannot_answer(shop):
    assert not ask("When is a payment declined?", shop).weak
    assert ask("Which scheduler rebalances kafka partitions for a customer?", shop).weak
    nothing = ask("zzyzx", shop)
    assert nothing.weak
    assert not nothing.citations


@pytest.mark.parametrize(
    "answers",
    [
        lambda count: [],
        lambda count: None,
        lambda count: [("evil.py", 1)] * count,
        lambda count: [Judgment(keep=True, score=float("nan"))] * count,
        lambda count: [Judgment(keep=True, score=7)] * count,
    ],
)
def test_a_judge_that_talks_nonsense_is_refused(shop, scripted, answers):
    judge = scripted()
    judge.judge = lambda question, observations: answers(len(observations))
    with pytest.raises(InputError, match="the judge 'scripted' gave"):
        ask(QUESTION, shop, judge=judge)


def test_a_judge_may_answer_in_numpy_s_types(shop, scripted, tmp_path):
    ask(QUESTION, shop, judge=scripted(lambda each: (np.True_, np.float32(0.5))), trace=tmp_path / "t.json")
    assert json.loads((tmp_path / "t.json").read_text())["judgments"][0] == {"keep": True, "score": 0.5}


def test_a_judge_that_fails_on_bodies_hands_over_to_the_local_one(shop, scripted):
    def decide(each):
        if each.stage == "body":
            raise JudgeError("it timed out")
        return True, 0.9

    packet = ask(QUESTION, shop, judge=scripted(decide))
    assert packet.judge == "local"
    assert "place_order" in symbols(packet)
    assert any("scripted failed (it timed out)" in note for note in packet.notes)


@given(
    lines=st.lists(
        st.binary(max_size=12).map(lambda line: line.replace(b"\n", b"") + b"\n"), min_size=1, max_size=20
    ),
    picks=st.lists(st.lists(st.integers(0, 19), min_size=4, max_size=4).map(sorted), max_size=6),
    max_bytes=st.integers(1, 200),
)
def test_packing_keeps_to_the_budget_and_cites_no_line_twice(lines, picks, max_bytes):
    candidates, bodies = [], {}
    for n, pick in enumerate(picks):
        first, doc_first, doc_last, last = (min(line, len(lines) - 1) + 1 for line in pick)
        start, bodies[n] = len(b"".join(lines[: first - 1])), b"".join(lines[first - 1 : last])
        place = {
            "start_byte": start,
            "end_byte": start + len(bodies[n]),
            "start_line": first,
            "end_line": last,
        }
        reference = Reference(snapshot="live", path="a", sha256="", **place)
        candidates.append(Candidate(reference=reference, symbol=str(n), doc_lines=(doc_first, doc_last)))
    packed = pack(list(bodies), candidates, bodies, max_bytes)
    cited = [line for each in packed.citations for line in range(each.start_line, each.end_line + 1)]
    assert len(cited) == len(set(cited))
    assert sum(len(lines[line - 1]) for line in cited) <= max_bytes
    for each in packed.citations:
        assert split_lines(each.text.encode(each.encoding)) == lines[each.start_line - 1 : each.end_line]
        assert each.text.encode(each.encoding) == b"".join(lines)[each.start_byte : each.end_byte]
    omitted = {line for each in packed.left_out for line in range(each.start_line, each.end_line + 1)}
    wanted = {
        line for each in candidates for line in range(each.reference.start_line, each.reference.end_line + 1)
    }
    assert wanted <= omitted | set(cited), "all that is missing is said to be"
