import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typesafe_sdk._schemas import models

from agent_hooks.judge import Answer, Choice, JudgeError, YesNo
from agent_hooks.judges import codec

QUESTIONS = {"colour": Choice("Which?", {"red": "Like blood.", "blue": None}), "big": YesNo("Is it big?")}
COLOUR = {"type": "choice", "choice": "red", "confidence": 0.6, "probabilities": {"red": 0.9, "blue": 0.11}}
BIG = {"type": "noul", "noul": 0.25}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


def wires():
    inquiry = codec.prepare("state", QUESTIONS)
    return {name: inquiry.questions[key] for name, key in inquiry.keys.items()}


@pytest.mark.parametrize("state", ["text \udcff é", {"a": [1, None]}, ["x"], ("x",), 7, None])
def test_requests_fit_the_vendors_schema(state):
    request = codec.encode_request("jev-latest", codec.prepare(state, QUESTIONS).state, wires())
    parsed = models.SystemOneRequest.model_validate_json(request)
    assert parsed.model_dump(exclude_unset=True) == json.loads(request)
    assert [type(each.root) for each in parsed.questions.values()] == [
        models.ChoiceQuestion,
        models.NoulQuestion,
    ]


def test_a_response_built_by_the_vendors_schema_is_read():
    response = models.SystemOneResponse(
        model="jev-1", answers={"colour": COLOUR, "big": BIG}, usage={"input_tokens": 42, "output_tokens": 2}
    )
    answers, tokens = codec.decode_response(response.model_dump_json().encode(), wires())
    assert tokens == 42
    assert answers == {
        "colour": Answer("red", 0.6, {"red": 0.9, "blue": 0.11}),
        "big": Answer("no", 0.75, {"yes": 0.25, "no": 0.75}),
    }


@pytest.mark.parametrize(
    "change",
    [{"choice": "green"}, {"confidence": 1.5}, {"confidence": float("nan")}, {"confidence": "0.9"},
     {"confidence": True}, {"type": "score"}, {"probabilities": [1]}, {"choice": ["red"]}],
)  # fmt: skip
def test_nonsense_is_refused(change):
    with pytest.raises(JudgeError):
        codec.decode_response(
            json.dumps({"answers": {"colour": COLOUR | change, "big": BIG}}).encode(), wires()
        )


@given(JSON, st.booleans())
def test_any_other_reply_is_a_judge_error(junk, nested):
    reply = {"answers": {"colour": junk, "big": BIG}} if nested else junk
    with pytest.raises(JudgeError):
        codec.decode_response(json.dumps(reply).encode(), wires())


@given(st.lists(st.integers(0, 600), min_size=1, max_size=40), st.integers(0, 600))
def test_batches_hold_every_question_once_within_the_limit(sizes, state_size):
    state = "s" * state_size
    questions = {f"q{n}": {"type": "noul", "instructions": "é" * (size // 2)} for n, size in enumerate(sizes)}
    batches = list(codec.batches(state, questions, codec.Limits(450, 700)))
    assert [name for batch in batches for name in batch] == list(questions)
    assert all(batch and codec.tokens(state) + codec.tokens(batch) <= 700 for batch in batches)


def test_a_key_depends_on_the_state_and_the_question_alone():
    key = codec.prepare({"a": 1, "b": 2}, QUESTIONS).keys["big"]
    assert codec.prepare({"b": 2, "a": 1}, {"renamed": QUESTIONS["big"]}).keys == {"renamed": key}
    assert codec.prepare({"a": 1, "b": 3}, QUESTIONS).keys["big"] != key
