import json
import os

import pytest
from judge_server import JudgeServer
from support import command

from agent_hooks import InputError
from agent_hooks.plugin import Case, Runtime, Skip
from evidence.trials.labelled import read_questions
from evidence.trials.questions import score_questions
from evidence.trials.sessions import score_session
from replay_corpus import Session, ToolCall, Turn

VAGUE = "please carry on, and finish whatever remains to be done"


def turn(prompt, kind="typed", **call):
    return Turn(prompt=prompt, prompt_kind=kind, calls=(ToolCall(id="1", name="tool", **call),))


@pytest.fixture
def replayed(repo):
    repo.commit({f"part{n}.py": f"def part_{n}():\n    return {n}\n" for n in range(10, 50)})
    base = repo.commit({"part10.py": "def renew_lease():\n    return 0\n"})

    def replay(*turns, base=base):
        session = Session(id="s", log="", host="test", base_commit=base, turns=turns)
        return list(score_session(Runtime.open(repo.path), session))

    return replay


def test_a_turn_is_scored_on_its_edits_or_else_its_reads(replayed):
    prompt = "The lease is never renewed when it should be. Fix that."
    outcomes = [
        replayed(turn(prompt, edits=("part10.py",)))[0],
        replayed(turn(prompt, edits=("part40.py",), reads=("part10.py",)))[0],
        replayed(turn(prompt, edits=("new.py",), reads=("part10.py",)))[0],
        replayed(turn(VAGUE, edits=("part10.py",)))[0],
    ]
    assert [(case.baseline, case.hook) for case in outcomes] == [(1, 1), (0, 0), (1, 1), (0, 1)]


def test_what_is_no_case_is_skipped_and_plans_are_apart(replayed):
    edit = {"edits": ("part10.py",)}
    outcomes = replayed(
        turn("short", edits=("part11.py",)),
        turn(VAGUE, "slash", edits=("part12.py",)),
        turn(VAGUE, edits=("new.py",)),
        turn(VAGUE, "plan", **edit),
    )
    assert [type(each) for each in outcomes] == [Skip, Skip, Skip, Case]
    assert "plan" in outcomes[-1].apart
    assert "not in this clone" in replayed(turn(VAGUE, **edit), base="0" * 40)[0].reason


def test_a_case_sees_nothing_later_than_its_base_commit(repo, replayed):
    for n in range(3):
        repo.commit({"part40.py": f"def finish_whatever_remains():\n    return {n}\n"}, VAGUE)
    repo.write({"part40.py": "def carry_on():\n    pass\n"})
    (case,) = replayed(turn(VAGUE, edits=("part40.py",)))
    assert (case.baseline, case.hook) == (False, False)


def test_a_file_that_was_opened_before_is_no_part_of_the_key(replayed):
    first, again, other = replayed(
        turn(VAGUE, reads=("part10.py",)),
        turn(VAGUE, edits=("part10.py",), reads=("part11.py",)),
        turn(VAGUE, edits=("part10.py", "part40.py")),
    )
    assert (first.label, first.hook) == ("part10.py", True)
    assert isinstance(again, Skip)
    assert (other.label, other.hook) == ("part40.py", False)


def row(id, question, *required, package="shop"):
    items = [
        dict(zip(("path", "symbol", "start_line", "end_line", "doc_lines"), r, strict=False))
        for r in required
    ]
    return json.dumps({"id": id, "package": package, "question": question, "required": items})


PLACE = ("shop/orders.py", "place_order", 5, 13, [6, 10])
CHARGE = ("shop/orders.py", "charge_card", 16, 19)
BACKOFF = ("web/retry.js", "backoffDelay", 2, 4)
ROWS = [
    row("both", "When is a payment declined?", CHARGE, PLACE),
    row("half", "When is a payment declined?", CHARGE, BACKOFF),
    row("none", "How are kafka partitions rebalanced?"),
    row("other", "What is pushed?", ("flask/ctx.py", "push", 1, 2), package="flask"),
    row("other-none", "What limits the rate?", package="flask"),
]


@pytest.fixture
def questions(tmp_path):
    (tmp_path / "q.jsonl").write_text("\n".join(ROWS))
    return tmp_path / "q.jsonl"


def test_labelled_questions_are_scored_with_their_tables(shop, questions, tmp_path):
    arguments = ("--questions", questions, "--repo", shop)
    report = json.loads(command("replay-eval", *arguments, "--json").stdout)["hooks"]["evidence"]
    assert (report["cases"], report["baseline"], report["score"]) == (2, 0, 50)
    assert report["skipped"] == {"questions about files that are not here": 2}
    tables = {table["title"]: table["rows"] for table in report["tables"]}
    assert tables["Missing items"] == [["half", "backoffDelay", "never discovered"]]
    assert tables["Packets flagged as weak"][-1] == ["unanswerable", 1, 1]
    assert tables["Coverage, %, by size of the shortlist"][1] == ["items covered", 50, *[75] * 15]
    shown = {
        name: (descriptions > 0, bodies > 0) for name, _, _, descriptions, bodies, _ in tables["Variants"]
    }
    assert shown == {
        "lexical 16": (False, False),
        "no judge": (False, False),
        "descriptions only": (True, False),
        "labels without scores": (True, True),
        "bodies of all 64": (False, True),
        "two stages": (True, True),
    }


@pytest.mark.parametrize(
    ("settings", "loss"),
    [({"candidates": 1}, "never discovered"), ({"max_bytes": 170}, "cut in packing")],
)
def test_a_loss_is_put_down_to_its_stage(shop, questions, settings, loss):
    cases = [
        each
        for each in score_questions(questions, Runtime.open(shop, {"evidence": settings}))
        if type(each) is Case
    ]
    assert cases[0].facts["lost"] == [("place_order", loss)]


def test_a_question_file_kept_in_the_repository_is_not_searched(shop, questions):
    outside = list(score_questions(questions, Runtime.open(shop)))
    inside = questions.rename(shop / "q.jsonl")
    assert list(score_questions(inside, Runtime.open(shop))) == outside


@pytest.mark.parametrize("path", ["./shop/orders.py", "shop\\orders.py"])
def test_a_required_path_may_be_typed_another_way(shop, questions, path):
    questions.write_text(row("one", "When is a payment declined?", (path, *CHARGE[1:])))
    *_, case = score_questions(questions, Runtime.open(shop))
    assert case.hook


def test_a_hosted_judge_s_answers_can_be_saved_and_given_again(shop, questions, tmp_path):
    arguments = ("--questions", questions, "--repo", shop, "--json", "--judge")
    with JudgeServer(yes=lambda state, question: 0.2) as service:
        os.environ.update(service.environment)
        live = command("replay-eval", *arguments, "jev", "--save-answers", tmp_path / "answers.json")
    again = command("replay-eval", *arguments, f"recorded:{tmp_path / 'answers.json'}")
    tables = [json.loads(done.stdout)["hooks"]["evidence"]["tables"] for done in (live, again)]
    assert tables[0] == tables[1]
    assert ["both", "charge_card", "rejected after reading"] in tables[0][1]["rows"]


def test_the_import_folder_may_be_named_and_a_stranger_is_refused(shop, questions):
    cases = [each for each in score_questions(questions, Runtime.open(shop / "shop")) if type(each) is Case]
    assert [(case.label, case.hook) for case in cases] == [("both", True), ("none", False)]
    with pytest.raises(InputError, match="no question"):
        list(score_questions(questions, Runtime.open(shop / "web")))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_question_file_saved_on_windows_is_the_same_file(questions, tmp_path, encoding):
    (tmp_path / "other.jsonl").write_bytes("\r\n\r\n".join(ROWS).encode(encoding))
    assert read_questions(tmp_path / "other.jsonl") == read_questions(questions)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "no questions"),
        (f"{ROWS[0]}\n{{", "line 2: each line must be one JSON object"),
        ('{"question": "Why?"}', "line 1: .*required"),
        ('{"question": "", "required": []}', "line 1: the question is empty"),
        ("[" * 100_000, "line 1"),
    ],
    ids=range(5),
)
def test_a_bad_question_file_is_refused_with_its_line(questions, text, cause):
    questions.write_text(text)
    with pytest.raises(InputError, match=cause):
        read_questions(questions)
