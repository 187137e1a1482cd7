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


MODULES = [f"src/{name}.py" for name in ("account", "billing", "export", "invoice", "mail", "tax")]
PITCH = "Export an invoice with the right tax, in any currency."
CODE_TASK = "Exporting an invoice gives the wrong tax and currency"


def build(repo, beside=()):
    for number, module in enumerate(MODULES * 2):
        repo.commit(dict.fromkeys([module, *beside], f"version = {number}\n"), f"Fix {module[4:-3]} rounding")


@pytest.mark.parametrize("page", ["website/index.html", "promo/index.html", "apps/www/page.tsx"])
def test_a_landing_page_leads_only_if_the_task_is_about_it(page, repo, map_of):
    build(repo)
    for number in range(5):
        repo.commit({page: f"<h1>{PITCH}</h1><p>{number}</p>\n"}, "Reword the landing page")
    for prompt in ("", CODE_TASK):
        made = map_of(repo.path, prompt)
        assert set(made.shown[:4]) < set(MODULES)
        assert made.shown[4] == page and made.ranking.scores[page] > made.ranking.scores[made.shown[3]]
    folder = page.rpartition("/")[0]
    for prompt in ("Shorten the landing page", f"Add {folder}/about.html", f"Fix a typo in {page}"):
        assert map_of(repo.path, prompt).shown[0] == page


@pytest.mark.parametrize(
    ("path", "with_code", "alone"),
    [("templates/invoice.html", True, 1), ("client/view.tsx", False, 5), ("website/index.html", False, 13)],
    ids=[
        "pages that change with the code",
        "code with commits of its own",
        "a site that is most of the work",
    ],
)
def test_a_part_of_the_product_is_not_taken_for_marketing(path, with_code, alone, repo, map_of):
    build(repo, [path] if with_code else [])
    for number in range(alone):
        repo.commit({path: f"<h1>{PITCH}</h1><p>{number}</p>\n"}, "Reword")
    assert path in map_of(repo.path, CODE_TASK).shown[:4]


SPECS = [
    f"specs/00{number}-{name}.md" for number, name in enumerate(["tax", "export", "invoice", "webhooks"])
]


def test_specs_lead_only_if_the_task_is_about_them(repo, map_of):
    build(repo)
    for spec in SPECS:
        repo.commit({spec: f"# Goal\n{PITCH}\n"}, "Write down the design")
    made = map_of(repo.path, CODE_TASK)
    assert set(made.shown[:4]) < set(MODULES)
    assert max(map(made.ranking.scores.get, SPECS)) > made.ranking.scores[made.shown[3]]
    assert SPECS[1] in map_of(repo.path, "Update the spec for export").shown[:2]
    assert map_of(repo.path, "Build the webhooks").shown[0] == SPECS[3]
    first, *others = map_of(repo.path, f"Implement {SPECS[1]}").shown[:4]
    assert first == SPECS[1] and set(others) < set(MODULES)


def test_documents_that_people_keep_revising_still_lead(repo, map_of):
    build(repo)
    for number, spec in enumerate(SPECS * 3):
        repo.commit({spec: f"# Goal {number}\n{PITCH}\n"}, "Write down the design")
    assert set(SPECS) & set(map_of(repo.path, CODE_TASK).shown[:4])


def test_the_prompt_counts_for_more_in_the_first_four(repo, map_of):
    repo.commit()
    repo.commit({"src/quiet.py": "refund = 0\n"})
    for number in range(40):
        repo.commit({"src/busy.py": f"amount = {number}\n"})
    made = map_of(repo.path, "refund")
    assert made.ranking.scores["src/busy.py"] > made.ranking.scores["src/quiet.py"]
    assert made.shown[:2] == ["src/quiet.py", "src/busy.py"]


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
