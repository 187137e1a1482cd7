"""What the hook sends unasked, and how it reads a prompt."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from odd_repos import CORE, USER
from support import GitRepo, command

from agent_hooks.plugin import Event, Runtime
from genome._plugin import hooks
from genome.map.brief_text import best_for_length, write_brief
from genome.map.locations import Location
from genome.map.prompt import is_task, ranking_text

(HOOK,) = hooks()
REFUNDS = (
    "import os\n\n\ndef pay():\n    pass\n\n\ndef refund_order():\n    return 1\n\n\ndef tidy():\n  voucher\n"
)
BOILERPLATE = ["LICENSE", "LICENSE-MIT.txt", ".editorconfig", "web/.gitignore", "package-lock.json"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    repo = GitRepo(tmp_path_factory.mktemp("shop"))
    pages = {f"docs/part{number % 40}/a_long_name_for_page{number}.md": "text\n" for number in range(600)}
    idle = {
        "src/tag.py": "class TaggedSerializer: pass\n",
        "文档/设计.md": "",
        "文档/notes.md": "",
        "notes.md": "",
    }
    repo.commit({"lib/core.py": CORE, "lib/shop.py": USER, "src/license.py": ""} | idle)
    repo.commit(dict.fromkeys(list(pages)[::2], "text\n") | pages)
    repo.commit({"src/money.py": REFUNDS, "docs/issues.md": "github issues\n", "docs/z.md": "one\nvoucher\n"})
    repo.commit(dict.fromkeys(BOILERPLATE, "refund order\n"))
    return repo.path


def brief(path, prompt, kind="prompt", **settings):
    return HOOK.on_event(Runtime.open(path, {"genome": settings}), Event(kind, "session", prompt))


def test_the_likeliest_file_comes_first_with_the_symbol_and_lines_that_match(shop):
    assert brief(shop, "Refunding an order fails").splitlines()[1] == "src/money.py: refund_order L8-9"
    by_content = brief(shop, "Where is the voucher used?").splitlines()
    assert {"src/money.py: tidy L12-13", "docs/z.md: L2"} <= set(by_content)


@pytest.mark.parametrize(
    ("prompt", "hint"),
    [
        ("the retry is too slow", "wait L6-7"),
        ("raise the retry limit", "RETRY_LIMIT L2"),
        ("add a logger to jobs.py", "wait L6-7"),
    ],
)
def test_a_hint_points_at_a_constant_only_if_the_prompt_spells_it_out(prompt, hint, repo):
    source = "import retry\nRETRY_LIMIT = 3\nlogger = None\n\n\ndef wait():\n    retry.pause()\n"
    repo.commit({"jobs.py": source, "main.py": "from jobs import logger\n"})
    assert f"jobs.py: {hint}" in brief(repo.path, prompt).splitlines()


def test_it_has_a_central_file_and_no_boilerplate_unless_that_is_named(shop):
    text = brief(shop, "Refunding an order fails")
    assert "core.py" in text
    assert not [path for path in BOILERPLATE if path.rpartition("/")[2] in text]
    assert "license.py" in brief(shop, "the license check")
    assert "\n.editorconfig" in brief(shop, "Use tabs in .editorconfig")


def test_the_central_file_is_kept_in_the_shortest_list(shop):
    assert "core.py" in brief(shop, "text", top=20)
    assert "core.py" in brief(shop, "text", max_chars=900)


def test_a_long_new_folder_gives_way_to_several_files_that_are_nearly_as_likely():
    first = [f"{name}.py" for name in "abcd"]
    scores = {f"{'deep/' * 8}x.py": 1.0} | {f"src/{name}.py": 0.9 for name in "efgh"} | {"z.py": -9}
    preferred = list(best_for_length(list(scores), scores))
    assert preferred[:4] == [f"src/{name}.py" for name in "efgh"]
    assert preferred[-1] == "z.py"
    order = [*first, *scores]
    assert write_brief(order, {}, 150, preferred=preferred).shown == first + preferred[:4]
    assert write_brief(order, {}, 1000, preferred=preferred).shown == order, "the text is in rank order"


def test_no_part_of_a_folders_path_is_written_twice():
    others = [
        "app/src/ui/a.ts",
        "z.md",
        "app/src/db/b.ts",
        "app/c.json",
        "lib/my docs/d.md",
        "app/src/ui/e.ts",
    ]
    page = write_brief([*"1234", *others], {}, 1000)
    assert page.text.partition("Others, by folder:\n")[2].splitlines() == [
        "./: z.md",
        "app/: c.json",
        " src/",
        "  ui/: a.ts e.ts",
        "  db/: b.ts",
        '"lib/my docs/": d.md',
    ]


def test_the_hook_lists_more_files_of_one_folder_in_place_of_a_new_folder(repo):
    far = {f"{'deep' * 10}{number}/a.py": "refund\n" for number in range(40)}
    repo.commit(far | {f"src/a{number}.py": "refund\n" for number in range(40)})
    assert brief(repo.path, "refund", max_chars=800).count(".py") > 40


def test_it_is_brief_unless_the_user_sets_a_size(shop):
    assert 1000 < len(brief(shop, "refund")) <= 2500
    assert 3500 < len(brief(shop, "refund", max_chars=4000)) <= 4000
    assert brief(shop, "refund", top=150).count(".md") > 140


def test_the_command_prints_what_the_hook_sends(shop):
    def run(prompt, *options):
        return command("agent-hooks", "map", "--brief", "--prompt", prompt, *options, cwd=shop)

    document = json.loads(run("refund", "--json").stdout)
    assert "src/money.py" in document["text"]
    assert document["text"] == brief(shop, "refund") == brief(shop, "refund", "subagent")
    names = [each["path"].rpartition("/")[2] for each in document["files"]]
    assert sorted(names) == sorted(re.findall(r"\w+\.(?:md|py)\b", document["text"]))
    chore = run("commit this")
    assert (chore.stdout, "not a task" in chore.stderr) == ("", True)


@pytest.mark.parametrize(
    "prompt",
    ["commit this", "/commit", "Thanks!", "ok, commit and open a pull request", "hi", "lgtm, ship it"],
)
def test_it_waits_for_a_task(prompt, shop):
    assert brief(shop, prompt) is None
    assert HOOK.context(Runtime.open(shop), prompt), "a Python loop may never ask again"


@pytest.mark.parametrize(
    "prompt",
    ["", "fix it", "commit fails on Windows", "push.py", "https://example.com/1", "提交", "make it work"],
)
def test_a_prompt_in_doubt_is_a_task(prompt):
    assert is_task(prompt)


@pytest.mark.parametrize(
    "prompt", ["make a new status message", "fix the request log", "fix the commit message"]
)
def test_gits_words_may_be_about_the_code(prompt):
    assert is_task(prompt)
    assert ranking_text(prompt) == prompt
    assert ranking_text("Please review this pull request") == ""


def test_the_words_of_a_link_rank_nothing_but_a_linked_file_is_named(shop, map_of):
    link = "https://github.com/refund/order/issues/12?page=notes.md"
    assert map_of(shop, f"Look at [this]({link})").shown == map_of(shop).shown != []
    assert map_of(shop, f"{link} voucher").shown == map_of(shop, "voucher").shown
    assert map_of(shop, "https://github.com/a/b/blob/main/src/tag.py#L3").shown[0] == "src/tag.py"


def test_with_no_prompt_files_follow_churn_after_the_first_four(shop, map_of):
    made = map_of(shop)
    churn = [
        made.ranking.inputs.churn.get(path, 0) for path in made.shown[4:] if path not in made.ranking.core
    ]
    assert churn == sorted(churn, reverse=True)
    assert churn[0] > churn[-1]


@pytest.mark.parametrize(
    ("prompt", "path"),
    [
        ("请你帮我修改TaggedSerializer让它支持集合", "src/tag.py"),
        ("请修改src/tag.py里的序列化", "src/tag.py"),
        ("tag.pyのバグを直してください", "src/tag.py"),
        ("tag.py에서 버그를 고쳐줘", "src/tag.py"),
        ("请更新文档/设计.md的内容", "文档/设计.md"),
        ("请更新文档/notes.md的内容", "文档/notes.md"),
    ],
)
def test_a_name_needs_no_space_around_it_in_chinese_japanese_or_korean(prompt, path, shop, map_of):
    made = map_of(shop, prompt)
    assert (made.shown[0], list(made.ranking.signals.named)) == (path, [path])


NAMES = st.text(st.characters(exclude_characters="\0/"), min_size=1, max_size=30)


@given(
    st.lists(st.lists(NAMES, min_size=1, max_size=3).map("/".join), unique=True, max_size=30),
    st.integers(1, 1500),
)
def test_the_text_keeps_to_its_budget_and_has_no_control_characters(paths, budget):
    page = write_brief(paths, dict.fromkeys(paths, (Location("\x1bName", 1, 9),)), budget)
    assert len(page.text.encode()) <= budget
    assert page.text.replace("\n", "").isprintable()
    assert page.shown[:1] == paths[:1] or budget < 1000, "the longest name takes under 1,000 bytes"
