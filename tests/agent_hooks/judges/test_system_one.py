import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from judge_server import Reply
from typesafe_sdk._schemas import models

from agent_hooks.base.judge_spec import JudgeSpec
from agent_hooks.judge import Answer, Choice, JudgeError, YesNo
from agent_hooks.judges.questions import encoded, prepare
from agent_hooks.judges.system_one import SystemOne
from agent_hooks.judges.wire import tokens

QUESTIONS = {"colour": Choice("Which?", {"red": "Like blood.", "blue": None}), "big": YesNo("Is it big?")}
COLOUR = {"type": "choice", "choice": "red", "confidence": 0.6, "probabilities": {"red": 0.9, "blue": 0.11}}
BIG = {"type": "noul", "noul": 0.25}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


WIRE = SystemOne(JudgeSpec("jev", "", "", "", 0, 0, 0), {"question_tokens": 450, "request_tokens": 700})


def wires():
    inquiry = prepare("state", QUESTIONS)
    return {name: inquiry.questions[key] for name, key in inquiry.keys.items()}


@pytest.mark.parametrize("state", ["text \udcff é", {"a": [1, None]}, ["x"], ("x",), 7, None])
def test_requests_fit_the_vendors_schema(state):
    request = encoded(WIRE.encode(prepare(state, QUESTIONS).state, wires(), set()).body)
    parsed = models.SystemOneRequest.model_validate_json(request)
    assert parsed.model_dump(exclude_unset=True) == json.loads(request)
    assert [type(each.root) for each in parsed.questions.values()] == [
        models.ChoiceQuestion,
        models.NoulQuestion,
    ]


def test_a_response_built_by_the_vendors_schema_is_read(server, judges):
    response = models.SystemOneResponse(
        model="jev-1", answers={"colour": COLOUR, "big": BIG}, usage={"input_tokens": 42, "output_tokens": 2}
    )
    server.replies, run = [Reply(200, response.model_dump_json())], judges()
    answers = run.get("jev").ask("state", QUESTIONS)
    assert run.usage.input_tokens == 42
    assert answers == {
        "colour": Answer("red", 0.6, {"red": 0.9, "blue": 0.11}),
        "big": Answer("no", 0.75, {"yes": 0.25, "no": 0.75}),
    }


@pytest.mark.parametrize(
    "change",
    [{"choice": "green"}, {"confidence": 1.5}, {"confidence": float("nan")}, {"confidence": "0.9"},
     {"confidence": True}, {"type": "score"}, {"probabilities": [1]}, {"choice": ["red"]}],
)  # fmt: skip
def test_nonsense_is_refused(server, judges, change):
    server.replies = [Reply(200, {"answers": {"colour": COLOUR | change, "big": BIG}})]
    with pytest.raises(JudgeError):
        judges().get("jev").ask("state", QUESTIONS)


@given(JSON, st.booleans())
def test_any_other_reply_is_a_judge_error(server, judges, junk, nested):
    reply = {"answers": {"colour": junk, "big": BIG}} if nested else junk
    server.replies = [Reply(200, json.dumps(reply))]
    with pytest.raises(JudgeError):
        judges().get("jev").ask("state", QUESTIONS)


@given(st.lists(st.integers(0, 600), min_size=1, max_size=40), st.integers(0, 600))
def test_batches_hold_every_question_once_within_the_limit(sizes, state_size):
    state = "s" * state_size
    questions = {f"q{n}": {"type": "noul", "instructions": "é" * (size // 2)} for n, size in enumerate(sizes)}
    batches = list(WIRE.batches(state, questions))
    assert [name for batch in batches for name in batch] == list(questions)
    assert all(batch and tokens(state) + tokens(batch) <= 700 for batch in batches)


def test_a_key_depends_on_the_state_and_the_question_alone():
    key = prepare({"a": 1, "b": 2}, QUESTIONS).keys["big"]
    assert prepare({"b": 2, "a": 1}, {"renamed": QUESTIONS["big"]}).keys == {"renamed": key}
    assert prepare({"a": 1, "b": 3}, QUESTIONS).keys["big"] != key
