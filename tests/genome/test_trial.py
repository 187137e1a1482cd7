"""The map's trial."""

import shutil
import tomllib
from collections import Counter
from dataclasses import replace

import pytest
from msgspec import structs
from odd_repos import CORE, USER

from agent_hooks.plugin import Event, Runtime, Skip, Tally
from genome._plugin import hooks
from genome.index.index import open_index
from genome.trial import NOT_THERE, OPENED, cut_for
from replay_corpus import Session, Step, Subagent, ToolCall, Turn

(HOOK,) = hooks()


def session(base, edits, prompt="fix the refund", kind="typed"):
    turn = Turn(prompt=prompt, prompt_kind=kind, calls=(ToolCall(id="1", name="Edit", edits=tuple(edits)),))
    return Session(id="s", log="s.jsonl", host="claude-code", base_commit=base, turns=(turn,))


def score(repo, session, **settings):
    return list(HOOK.trial.score_session(Runtime.open(repo.path, {"genome": settings}), session))


@pytest.fixture
def base(repo):
    repo.commit({"core.py": CORE, "shop.py": USER} | {f"z{number}.md": "" for number in range(8)})
    return repo.commit({"z1.md": "refunds\n"}, "Refunds")


def test_a_case_for_each_edited_file_that_existed(repo, base):
    skip, *cases = score(repo, session(base, ["z1.md", "z7.md", "new.py"]))
    assert skip == Skip(NOT_THERE, 1)
    assert [(case.label, case.baseline, case.hook) for case in cases] == [
        ("z1.md", False, True),
        ("z7.md", False, False),
    ]
    assert cases[0].facts["blend"] == cases[0].facts["churn"] == 1
    assert score(repo, session(base, ["core.py"]))[0].baseline
    assert [cut_for(files) for files in (3, 599, 600, 9000)] == [1, 119, 120, 120]


def test_later_commits_and_uncommitted_work_cannot_change_a_case(repo, base, home):
    scored = session(base, ["core.py", "z1.md", "z7.md", "later.py"])
    before = score(repo, scored)
    for number in range(3):
        later = repo.commit(
            {"z7.md": f"fix the refund {number}\n" * 99, "later.py": "import shop\n"}, "Fix the refund"
        )
    repo.git("mv", "z1.md", "renamed.md")
    repo.write({"z6.md": "refund\n", ".gitignore": "*.md\n"})
    assert score(repo, session(later, ["z7.md"]))[0].hook, (
        "the later history would have given the answer away"
    )
    HOOK.warm(Runtime.open(repo.path))
    assert score(repo, scored) == before
    shutil.rmtree(home / ".cache")
    runtime = Runtime.open(repo.path)
    open_index(runtime.repo, runtime.cache_dir).memory.clear()
    assert score(repo, scored) == before


def test_only_what_the_text_shows_counts(repo, base):
    (case,) = score(repo, session(base, ["z1.md"]), max_chars=10)
    assert not case.hook
    assert case.facts["churn"] == 1


def test_an_ignored_file_is_a_miss_and_not_a_skip(repo, base):
    (case,) = score(repo, session(base, ["z1.md"]), ignore=["*.md"])
    assert not case.hook


def test_plans_are_apart_and_skips_have_reasons(repo, base):
    assert score(repo, session(base, ["z1.md"], kind="plan"))[0].apart
    skips = [
        score(repo, each) for each in (session(base, []), session(None, ["a"]), session("0" * 40, ["a"]))
    ]
    assert len({skip.reason for (skip,) in skips}) == 3


def test_the_tables(repo, base):
    outcomes = {"one": ["z1.md"], "two": ["z1.md", "z7.md"]}
    cases = [
        replace(case, group=name)
        for name, edits in outcomes.items()
        for case in score(repo, session(base, edits))
    ]
    at_cut, curve, _ = HOOK.trial.tables(Tally(cases=cases, apart=[], skipped=Counter({NOT_THERE: 1})))
    assert at_cut.rows[0] == ("the map", pytest.approx(200 / 3), 50)
    assert "25%" in at_cut.note
    assert curve.curve
    assert curve.rows[0] == ("the map", 100, 100, 100, 100)


def test_the_first_four_are_counted_by_session(repo):
    names = [f"file{number:02}.py" for number in range(40)]
    repo.commit(dict.fromkeys(names, ""))
    for name in reversed(names[:6]):
        base = repo.commit({name: "x = 1\n"})
    edits = {"fourth": [names[3], names[20], names[21]], "fifth": [names[4]]}
    cases = [replace(case, group=name) for name in edits for case in score(repo, session(base, edits[name]))]
    *_, table = HOOK.trial.tables(Tally(cases=cases, apart=[], skipped=Counter()))
    assert table.rows[:2] == [("the map", 50), ("churn alone", 50)]


def test_the_setting_that_a_control_names_scores_as_that_control_does(repo):
    noise = ["LICENSE", "package-lock.json", ".gitignore"]
    repo.commit({f"file{number}.py": "x = 1\n" * number for number in range(30)})
    base = repo.commit(dict.fromkeys([*noise, "file1.py"], "#\n" * 99))
    chore = Turn(
        prompt="commit this", prompt_kind="typed", calls=(ToolCall(id="0", name="Edit", edits=("file1.py",)),)
    )
    task = session(base, [*noise, "file2.py", "file29.py"])
    task = structs.replace(task, turns=(chore, *task.turns))
    for control, setting in HOOK.trial.control_settings.items():
        cases = score(repo, task, **tomllib.loads(setting.removesuffix(" under [genome]")))
        assert [case.hook for case in cases] == [case.controls[control] for case in cases]
        assert {case.hook for case in cases} == {True, False}


def test_the_controls_get_as_many_files_as_the_text(repo, base):
    (case,) = score(repo, session(base, ["core.py"]))
    assert case.controls == {"churn alone": True, "raw commit count": True, "file size alone": True}
    (case,) = score(repo, session(base, ["core.py"]), top=1)
    assert not case.controls["churn alone"]


def test_files_from_before_the_first_task_earn_nothing(repo, base):
    def after_a_chore(**call):
        chore = Turn(prompt="commit this", prompt_kind="typed", calls=(ToolCall(id="0", name="Any", **call),))
        task = session(base, ["z1.md"])
        return score(repo, structs.replace(task, turns=(chore, *task.turns)))

    assert after_a_chore()[0].hook
    assert not after_a_chore(edits=("z1.md",))[0].hook
    assert [type(each) for each in after_a_chore(reads=("z1.md",))] == [Skip]


def test_a_subagent_is_scored_on_its_own_brief_and_not_on_the_files_that_it_names(repo, base):
    reading = Step(calls=(ToolCall(id="2", name="Read", reads=("core.py", "z5.md", "z7.md")),))
    agent = Subagent(id="a", brief="Find where `post_entry` is, and read z5.md", steps=(reading,))
    turn = Turn(prompt="fix the refund", prompt_kind="typed", subagents=(agent,))
    _, *cases = score(repo, structs.replace(session(base, []), turns=(turn,)))
    assert [(case.kind, case.label, case.hook) for case in cases] == [
        (OPENED, "core.py", True),
        (OPENED, "z7.md", False),
    ]


def test_another_text_gets_the_same_cases_at_its_own_size(repo, base):
    scored, runtime = session(base, ["z7.md", "z1.md"]), Runtime.open(repo.path)
    one = list(HOOK.trial.score_context(runtime, scored, lambda event: ["z7.md"]))
    assert [(case.label, case.hook, case.baseline) for case in one] == [
        ("z1.md", False, False),
        ("z7.md", True, False),
    ]
    everything = repo.git("ls-files").split()
    assert all(case.baseline for case in HOOK.trial.score_context(runtime, scored, lambda event: everything))


@pytest.mark.parametrize("prompt", ["fix the refund", "commit this"])
def test_the_trial_has_the_text_that_the_hook_sends(prompt, repo, base):
    runtime, event = Runtime.open(repo.path), Event("prompt", "s", prompt)
    assert HOOK.trial.text_at(runtime, event, base) == HOOK.on_event(runtime, event)
