import json
import shutil
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from odd_repos import CORE, USER, project
from support import command

from genome.files.listing import Disk
from genome.index import history
from genome.map.blend import with_core
from genome.map.signals import named
from genome.map.text import is_listable, lay_out


def test_recent_changes_outrank_many_old_ones(repo, map_of):
    repo.commit({"old.md": "", "new.md": "", "idle.md": ""})
    for number in range(3):
        repo.commit({"old.md": f"{number}"})
    for _ in range(25):
        repo.commit()
    repo.commit({"new.md": "1"})
    ranking = map_of(repo.path).ranking
    assert list(ranking.scores_by("churn")) == ["new.md", "old.md", "idle.md"]
    assert list(ranking.scores_by("raw churn")) == ["old.md", "new.md", "idle.md"]


def test_a_bots_commit_counts_for_little(repo, map_of):
    repo.commit({"a.md": "", "b.md": ""})
    repo.commit({"b.md": "1"})
    repo.write({"a.md": "1"})
    repo.git("commit", "-qam", "Bump", "--author=dependabot[bot] <bot@example.com>")
    assert map_of(repo.path, rank="churn").shown == ["b.md", "a.md"]


@pytest.mark.parametrize(
    ("name", "text"), [("moved/c.js", "3"), ("moved/a.js", "changed"), ("a.ts", "changed")]
)
def test_history_follows_a_rename(name, text, repo, map_of):
    repo.commit({"a.js": "0", "b.js": "b"})
    for number in (1, 2, 3):
        repo.commit({"a.js": f"{number}"})
    repo.commit({"a.js": None, name: text})
    assert map_of(repo.path).ranking.scores_by("raw churn")[name] == 4


@pytest.mark.parametrize(
    ("prompt", "first"),
    [
        ("the invoices are wrong", "invoice.txt"),
        ("set retryLimit to five", "b.txt"),
        ("another timezone bug", "c.txt"),
        ("look at d.txt.", "d.txt"),
    ],
    ids=["path", "content", "past subjects", "name"],
)
def test_the_prompt_lifts_a_file(prompt, first, repo, map_of):
    repo.commit()
    repo.commit({"c.txt": ""}, "Fix the timezone")
    repo.commit({"invoice.txt": "", "b.txt": "retry_limit", "d.txt": "", "a.txt": "x " * 200})
    assert map_of(repo.path).shown[0] == "a.txt"
    assert map_of(repo.path, prompt).shown[0] == first


@pytest.mark.parametrize(
    "prompt", ["why does idle/rare.py fail", "why does rareHelper fail", "why does `lone` fail"]
)
def test_an_idle_file_comes_first_if_it_or_its_symbol_is_named(prompt, repo, map_of):
    repo.commit({"idle/rare.py": "def rareHelper(): pass\ndef lone(): pass\n", "busy/a.py": ""})
    repo.commit({"busy/a.py": "x = 1\n"})
    assert map_of(repo.path, prompt).shown[0] == "idle/rare.py"


def test_a_sweeping_commit_does_not_bury_a_focused_one(repo, map_of):
    swept = [f"old/{number}.py" for number in range(200)]
    repo.commit(dict.fromkeys([*swept, "z.py"], ""))
    repo.commit({"z.py": "x = 1\n"})
    repo.commit(dict.fromkeys(swept, "x = 1\n"))
    assert map_of(repo.path).shown[0] == "z.py"


def test_gitattributes_can_mark_files_as_generated(repo, map_of):
    marks = "api/** text linguist-generated=true\napi/own.py -linguist-generated\n"
    repo.commit({".gitattributes": marks, "api/own.py": "", "api/made.py": "", "z.py": "import api.made\n"})
    repo.commit({"api/own.py": "x = 1\n", "api/made.py": "x = 1\n" * 99})
    made = map_of(repo.path)
    assert (made.shown[0], made.shown[-1], made.ranking.core) == ("api/own.py", "api/made.py", [])


def test_a_file_can_be_named_in_several_ways():
    paths = [
        "src/a/index.ts",
        "src/b/index.ts",
        "index.ts",
        "Makefile",
        "build",
        *(f"p{n}/mod.rs" for n in range(30)),
    ]
    assert named(paths, "see `a/index.ts:12`") == {"src/a/index.ts": 1}
    assert named(paths, r"C:\work\src\b\index.ts and the Makefile build") == {
        "src/b/index.ts": 1,
        "Makefile": 1,
    }
    assert set(named(paths, "mod.rs").values()) == {0.1}


@pytest.mark.parametrize("hash_function", ["sha1", "sha256"])
def test_uncommitted_and_new_files_count_as_the_newest_commit(hash_function, repo, map_of):
    shutil.rmtree(repo.path / ".git")
    repo.git("init", "-q", f"--object-format={hash_function}")
    repo.git("config", "core.autocrlf", "true")
    repo.commit(dict.fromkeys(["busy.py", "edited.py", "staged.py", "gone.py", "idle.py"], "x = 1\r\n"))
    repo.commit({"busy.py": "x = 2\r\n"})
    repo.write({"edited.py": "def fresh(): pass\n", "new.py": "", "staged.py": "y = 1\n", "gone.py": None})
    repo.git("add", "staged.py")
    made = map_of(repo.path)
    assert made.ranking.snapshot.uncommitted == ["edited.py", "new.py", "staged.py"]
    assert made.shown[-1] == "idle.py"
    assert "gone.py" not in made.text
    assert "fresh" in made.text
    assert "fresh" not in map_of(repo.path, at="HEAD").text


def test_without_history_size_stands_in_and_the_text_says_so(repo, map_of):
    repo.write(
        {
            "small.zig": "a\n",
            "large.zig": "a\n" * 999,
            "logo.png": b"\x89PNG" * 9999,
            "blob.bin": b"\0" * 9999,
        }
    )
    for rank in ("blend", "churn"):
        made = map_of(repo.path, rank=rank)
        assert made.shown == ["large.zig", "small.zig"]
        assert "no history" in made.text


@pytest.mark.parametrize(
    ("path", "head"),
    [("vendor/lib.js", ""), ("static/lib.js", "__webpack_require__(1)\n"), ("api.js", "// @generated\n")],
)
def test_a_busy_bundle_that_matches_the_prompt_ranks_last(path, head, repo, map_of):
    repo.commit({"cart.js": "function cartTotal() {}\n", "other.js": "let a\n"})
    for number in range(3):
        repo.commit({path: head + f"function cartTotal{number}() {{ cart.total() }}\n" * 2000}, "Cart total")
    assert map_of(repo.path, "cart total").shown[-1] == path


def test_the_core_stays_in_the_map_of_a_busy_repository(repo, map_of):
    repo.commit({"core.py": CORE, "shop.py": USER})
    repo.commit({f"docs/page{number}.md": "text\n" * 99 for number in range(300)})
    made = map_of(repo.path, top=120)
    assert "core.py: Ledger" in made.text
    assert "shop.py" not in made.shown


@given(st.permutations(range(150)))
def test_reserving_places_keeps_every_file_and_the_head_of_the_list(numbers):
    order, core = list(map(str, numbers)), list(map(str, range(20)))
    lifted = with_core(order, core)
    assert sorted(lifted) == sorted(order)
    assert lifted[:20] == order[:20]
    assert set(core) <= set(lifted[:120])
    assert [path for path in lifted if path not in core] == [path for path in order if path not in core]


NAMES = st.text(st.characters(exclude_characters="\0/"), min_size=1, max_size=30)


@given(
    st.lists(st.lists(NAMES, min_size=1, max_size=4).map("/".join), unique=True, max_size=30),
    st.integers(1, 1500),
)
def test_the_text_never_passes_its_budget(paths, budget):
    page = lay_out(paths, lambda path: ["Name", "\U0001d4b3"], (), ["A remark."], budget)
    assert len(page.text.encode()) <= budget
    assert sum(line.startswith("  ") for line in page.text.splitlines()) == len(page.shown)
    if budget >= 1100:  # room for the heading and any path that may be listed
        assert page.shown[:1] == list(filter(is_listable, paths))[:1]


def test_entries_come_before_symbols_when_space_is_short():
    paths = [f"a/file{number:03}.py" for number in range(150)]
    page = lay_out(paths, lambda path: ["A" * 50], (), [], 120 * 13 + 60)
    assert page.shown == paths[:120]


def test_only_what_changed_is_read_again(tmp_path, map_of, files_read, monkeypatch):
    repo = project(tmp_path)
    time.sleep(0.05)  # a file's times are trusted once they are a clock tick old
    map_of(repo.path)
    opened, commits = set(), []
    read, commit = Disk.read, history._commit
    monkeypatch.setattr(Disk, "read", lambda disk, path, limit: opened.add(path) or read(disk, path, limit))
    monkeypatch.setattr(history, "_commit", lambda *args: commits.append(args) or commit(*args))
    files_read.clear()
    map_of(repo.path, "a new prompt")
    assert (opened - {".gitignore"}, files_read, commits) == (set(), set(), [])
    repo.commit({"shop.py": USER.replace("checkout", "purchase")})
    assert "purchase" in map_of(repo.path).text
    assert (opened - {".gitignore"}, files_read, len(commits)) == ({"shop.py"}, {"shop.py"}, 1)


def test_the_command_gives_the_same_json_on_every_run(tmp_path):
    repo = project(tmp_path)
    runs = [
        command(
            "agent-hooks",
            "map",
            "--json",
            "--prompt",
            "ledger entry",
            cwd=repo.path / "docs",
            env={"PYTHONHASHSEED": seed},
        )
        for seed in "12"
    ]
    assert runs[0].stdout == runs[1].stdout
    document = json.loads(runs[0].stdout)
    assert document["commit"] == repo.git("rev-parse", "HEAD")
    assert {each["path"]: each["symbols"] for each in document["files"]}["core.py"] == [
        "Ledger",
        "post_entry",
    ]
    assert "not a full list" in document["text"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--at", "nowhere"], "no commit 'nowhere'"),
        (["--at", ""], "no commit ''"),
        (["--top", "0"], "at least 1"),
        (["--rank", "x"], "centrality"),
    ],
)
def test_bad_options_get_one_line(options, cause, repo):
    said = command("agent-hooks", "map", *options, cwd=repo.path, status=2).stderr
    assert cause in said
    assert len(said.splitlines()) == 1


def test_huge_limits_mean_everything(tmp_path, map_of):
    assert len(map_of(project(tmp_path).path, top=10**30, max_chars=10**30).shown) == 4


def test_the_text_claims_central_files_only_if_it_has_some(tmp_path, map_of):
    repo = project(tmp_path)
    assert "most imported files" in map_of(repo.path).text
    assert "most imported files" not in map_of(repo.path / "docs").text
