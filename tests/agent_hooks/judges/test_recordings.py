from pathlib import Path

import pytest

from agent_hooks import InputError
from agent_hooks.judge import Answer, Choice, YesNo

SAMPLE = Path(__file__).parent / "samples" / "recording-1.json"
QUESTIONS = {"colour": Choice("Which colour?", {"red": None, "blue": None}), "big": YesNo("Is it big?")}


def test_a_recording_replays_paid_and_cached_answers(server, judges, tmp_path):
    judges().get("jev").ask("cached before", QUESTIONS)
    run = judges(question_tokens=5000)
    answers = {state: run.get("jev").ask(state, QUESTIONS) for state in ("cached before", "private words")}
    run.save(tmp_path / "answers.json")
    assert "private" not in (tmp_path / "answers.json").read_text()

    replay = judges()
    recorded = replay.get(f"recorded:{tmp_path / 'answers.json'}")
    assert {state: recorded.ask(state, QUESTIONS) for state in answers} == answers
    assert recorded.max_state_bytes == run.get("jev").max_state_bytes
    assert (len(server.requests), replay.usage.calls, replay.usage.cached) == (2, 0, 4)


def test_the_first_format_still_opens(judges):
    answer = judges().get(f"recorded:{SAMPLE}").ask({"thing": "a bus"}, QUESTIONS)["colour"]
    assert answer == Answer("red", 0.75, {"red": 0.75, "blue": 0.25})


def test_a_question_that_is_not_there_is_an_error(judges):
    with pytest.raises(InputError, match="no answer to the question 'colour'"):
        judges().get(f"recorded:{SAMPLE}").ask({"thing": "a cab"}, QUESTIONS)


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (None, "cannot read"),
        ("", "not a recording"),
        ("[1]", "not a recording"),
        ('{"format": 1, "answers": []}', "not a recording"),
        ('{"format": 2}', "newer release"),
        ("damaged", "is damaged"),
    ],
)
def test_a_bad_file_is_one_clear_line(judges, tmp_path, content, told):
    path = tmp_path / "answers.json"
    if content is not None:
        path.write_text(SAMPLE.read_text().replace('"red",', '"green",') if content == "damaged" else content)
    with pytest.raises(InputError, match=told):
        judges().get(f"recorded:{path}").ask({"thing": "a bus"}, QUESTIONS)
