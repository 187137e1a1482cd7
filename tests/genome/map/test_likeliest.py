"""What may lead the map, and what may not."""

import pytest

from genome.map.prompt import ranking_text

SCREENS = [f"App/{name}.swift" for name in ("Cart", "Home", "Login", "Menu", "Search", "Shop")]


def work(repo, beside=(), rounds=2):
    """Change each screen in turn, and with each the files `beside` it."""
    for number, screen in enumerate(SCREENS * rounds):
        repo.commit(dict.fromkeys([screen, *beside], f"// {number}\n"), "Improve a screen")


@pytest.mark.parametrize("path", ["App.xcodeproj/project.pbxproj", "tracker/issues.jsonl", "build.number"])
def test_a_file_that_changes_with_every_commit_leads_only_if_it_is_named(path, repo, map_of):
    repo.commit()
    work(repo, [path])
    for prompt in ("", "Improve the login screen in this project"):
        shown = map_of(repo.path, prompt).shown
        assert set(shown[:4]) < set(SCREENS) and path in shown
    assert map_of(repo.path, f"Sort {path}").shown[0] == path


def test_busy_code_and_settings_that_people_change_alone_still_lead(repo, map_of):
    repo.commit()
    work(repo, ["App/Main.swift"], rounds=1)
    for number in range(6):
        repo.commit({"deploy.yaml": f"replicas: {number}\n"})
    assert set(map_of(repo.path).shown[:2]) == {"App/Main.swift", "deploy.yaml"}


def test_tests_and_fixtures_follow_source_that_matches_as_well(repo, map_of):
    paths = ["src/z.py", "spec/a.py", "fixtures/a.py"]
    repo.commit(dict.fromkeys(paths, "refund\n"))
    assert map_of(repo.path, "refund").shown == paths


@pytest.mark.parametrize(
    "prompt",
    [
        "Apply this: round the tax",
        "please apply the following patch\nround the tax",
        "Round the tax. Apply this",
    ],
)
def test_the_verb_of_an_instruction_ranks_nothing(prompt, repo, map_of):
    repo.commit({"applied.py": "def apply(): pass\n", "money.py": "tax = round(1)\n"})
    made = map_of(repo.path, prompt)
    assert made.shown[0] == "money.py"
    assert "applied.py" not in made.ranking.signals.path


@pytest.mark.parametrize("prompt", ["Refund this order", "We cannot apply this", "apply is slow"])
def test_a_verb_that_says_what_the_task_is_about_is_kept(prompt):
    assert ranking_text(prompt) == prompt
