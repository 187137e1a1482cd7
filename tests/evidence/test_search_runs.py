"""Search runs as cases of Lecter's trial."""

import pytest

from agent_hooks.plugin import Case, Lines, Runtime, SearchQuery, Skip, Use
from evidence.trials.search_runs import find_runs, holds_half
from evidence.trials.sessions import BM25_CONTROL, GREP_CONTROL, RUNS, score_session
from replay_corpus import LineRange, Search, Session, Step, ToolCall, Turn

LEASES = "def renew_lease():\n    return 0\n\n\ndef end():\n    first = 1\n    second = 2\n    return 3\n"


def search(query, text="", command="", **fields):
    found = Search(query=query, shell=bool(command), **fields)
    call = ToolCall(
        id="s", name="Grep", kind="search", input={"command": command}, searches=(found,), result_size=100
    )
    return Step(calls=(call,), text=text)


def read(path, start=1, end=None):
    call = ToolCall(
        id="r",
        name="Read",
        kind="read",
        reads=(path,),
        ranges=(LineRange(path, start, end),),
        result_size=900,
    )
    return Step(calls=(call,))


def edit(path):
    return Step(calls=(ToolCall(id="e", name="Edit", kind="edit", edits=(path,)),))


def session(*steps, base=None):
    turn = Turn(steps=steps, calls=tuple(call for step in steps for call in step.calls))
    return Session(id="s", log="", host="test", base_commit=base, turns=(turn,))


@pytest.fixture
def scored(repo):
    base = repo.commit({"leases.py": LEASES, "other.py": "def unrelated():\n    return 1\n"})
    return lambda *steps: list(score_session(Runtime.open(repo.path), session(*steps, base=base)))


def test_the_request_is_the_first_search_s_and_the_key_is_the_last_read_s():
    steps = (search("renew", "Find it.", paths=("src",)), read("a.py"), search("later"), read("b.py", 3, 9))
    (run,) = find_runs(session(*steps))
    assert run.question == SearchQuery(text="Find it.", patterns=("renew",), paths=("src",))
    assert run.ended_on == [LineRange("b.py", 3, 9)]


@pytest.mark.parametrize(
    ("command", "query", "pattern"),
    [("grep -rn x", r"a\|b(", r"a|b\("), ("grep -E x", "a|b", "a|b"), ("rg -i x", "a|b", "(?i:a|b)")],
)
def test_a_shell_s_pattern_keeps_its_meaning(command, query, pattern):
    (run,) = find_runs(session(search(query, command=command), read("a.py")))
    assert run.question.patterns == (pattern,)


def test_half_of_a_range_is_enough_and_a_line_counts_once():
    wanted = Lines("a.py", 1, 10)
    assert holds_half([Lines("a.py", 1, 2), Lines("a.py", 8, 30)], wanted)
    assert not holds_half([Lines("a.py", 1, 4), Lines("a.py", 1, 4), Lines("b.py", 1, 10)], wanted)


def test_a_right_answer_saves_the_later_steps_and_replaces_their_output(scored):
    use, case = (
        each
        for each in scored(search("renew_"), read("other.py"), read("leases.py", 5, 8))
        if isinstance(each, Use | Case)
    )
    assert (case.kind, case.hook, case.controls) == (RUNS, True, {BM25_CONTROL: False, GREP_CONTROL: False})
    assert (use.step, use.saved, use.replaced) == (0, 2, 1900)


def test_a_wrong_answer_saves_no_step_and_replaces_only_the_search(scored):
    use, case = (each for each in scored(search("renew_"), read("other.py")) if isinstance(each, Use | Case))
    assert not case.hook
    assert (use.saved, use.replaced) == (0, 100)
    assert use.size > len(LEASES)


def test_a_search_is_not_replaced_by_an_answer_that_only_counts_some_matches(repo):
    base = repo.commit({"leases.py": LEASES, "many.py": "renew_lease()\n" * 900, "other.py": "x = 1\n"})
    found = score_session(Runtime.open(repo.path), session(search("renew_"), read("other.py"), base=base))
    assert [each.replaced for each in found if isinstance(each, Use)] == [0]


def test_a_search_for_files_is_replaced_by_their_names(repo):
    base = repo.commit({"leases.py": LEASES, "many.py": "renew_lease()\n" * 900, "other.py": "x = 1\n"})
    steps = (search("renew_", files_only=True), read("other.py"))
    found = score_session(Runtime.open(repo.path), session(*steps, base=base))
    assert [each.replaced for each in found if isinstance(each, Use)] == [100]


def test_a_search_for_files_is_not_replaced_if_some_are_not_named(repo):
    base = repo.commit({f"use_{n:03}.py": "renew_lease()\n" for n in range(300)} | {"other.py": "x = 1\n"})
    steps = (search("renew_", files_only=True), read("other.py"))
    found = score_session(Runtime.open(repo.path), session(*steps, base=base))
    assert [each.replaced for each in found if isinstance(each, Use)] == [0]


def test_each_call_of_a_step_is_replaced_or_not_by_itself(repo):
    base = repo.commit({"leases.py": LEASES, "many.py": "expire()\n" * 900, "other.py": "x = 1\n"})
    both = Step(calls=(*search("renew_").calls, *search("expire").calls))
    found = score_session(Runtime.open(repo.path), session(both, read("other.py"), base=base))
    assert [each.replaced for each in found if isinstance(each, Use)] == [100]


@pytest.mark.parametrize(
    ("command", "right"),
    [("grep -n x", False), ("grep -nA2 x", True), ("rg -B 2 x", False), ("rg --context=2 x", True)],
)
def test_the_baseline_is_the_agent_s_own_search_with_its_context(scored, command, right):
    found = scored(search("def end", command=command), read("leases.py", 5, 8))
    assert [each.baseline for each in found if isinstance(each, Case)] == [right]


def test_searches_that_are_not_charged_are_counted(scored):
    found = scored(search("end"), edit("other.py"), search("renew_"), search("first"), read("leases.py"))
    assert [each.count for each in found if isinstance(each, Skip) and "not charged" in each.reason] == [2]


def test_a_run_that_ends_in_a_file_that_was_edited_is_no_case(scored):
    assert not any(
        isinstance(each, Case) for each in scored(edit("leases.py"), search("renew"), read("leases.py"))
    )


@pytest.mark.parametrize(("max_bytes", "right"), [(70, True), (60, False)])
def test_the_controls_get_the_bytes_that_a_pattern_does(repo, max_bytes, right):
    base = repo.commit({"leases.py": LEASES})  # `renew_lease` takes 32 bytes
    runtime = Runtime.open(repo.path, {"evidence": {"max_bytes": max_bytes}})
    found = score_session(runtime, session(search("renew_"), read("leases.py", 1, 2), base=base))
    (case,) = (each for each in found if isinstance(each, Case))
    assert case.controls == {BM25_CONTROL: right, GREP_CONTROL: right}
