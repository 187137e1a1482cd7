import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genome.files import patterns, work_tree
from genome.files.patterns import MAX_WILDCARD_CHARS, Patterns

CRAFTED = [
    "*a" * 30 + "*b",
    "**/a/" * 30 + "b*",
    "*?" * 30 + "b",
    "[a]*" * 30 + "b",
    "[" * 5000,
    "[[:" * 5000,
]
LONG_NAME, DEEP_PATH = "a" * 200 + ".py", "a/" * 100 + "x.py"

PIECES = st.sampled_from(["a", "b", ".", "*", "?", "[ab]", "[!a]", "[a-c]", "[[:alpha:]]", "\\a", "["])
NAME = st.lists(PIECES, min_size=1, max_size=3).map("".join).filter(lambda name: "**" not in name)
PATTERN = st.builds(
    lambda start, names, end: start + "/".join(names) + end,
    st.sampled_from(["", "", "/"]),
    st.lists(NAME | st.just("**"), min_size=1, max_size=3),
    st.sampled_from(["", "", "/", " ", "\r"]),
)
NAMES = ["a", "b", "ab", "a.b", "cab"]
PATHS = [*NAMES, *(f"{x}/{y}" for x in NAMES for y in NAMES), *(f"{x}/b/{y}" for x in NAMES for y in NAMES)]


@settings(max_examples=120)
@given(st.lists(PATTERN, min_size=1, max_size=2))
def test_patterns_cover_what_git_ignores(repo, lines):
    repo.write({".gitignore": "\n".join(lines).encode() + b"\n"})
    asked = ["git", "check-ignore", "--stdin"]
    by_git = subprocess.run(asked, cwd=repo.path, input="\n".join(PATHS), text=True, capture_output=True)
    assert list(filter(Patterns(lines).covers, PATHS)) == by_git.stdout.split()


@pytest.mark.parametrize(
    ("lines", "covered"),
    [
        ("docs/ !docs/a.py", "docs/b.md"),
        ("* !*/ !*.py", "docs/b.md c.md"),
        ("!*.py docs", "docs/a.py docs/b.md"),
        ("#c.md \\#c.md [z-a] ! /", ""),
    ],
)
def test_a_later_pattern_takes_an_earlier_one_back(lines, covered):
    assert list(filter(Patterns(lines.split()).covers, ["docs/a.py", "docs/b.md", "c.md"])) == covered.split()


@pytest.mark.parametrize("pattern", CRAFTED, ids=range(len(CRAFTED)))
def test_a_crafted_pattern_is_matched_at_once(pattern):
    assert not any(map(Patterns([pattern]).covers, [LONG_NAME, DEEP_PATH]))


def test_wildcards_are_limited_and_plain_names_are_not():
    rules = Patterns(
        [*(f"*.{number:07}" for number in range(MAX_WILDCARD_CHARS // 9 + 9)), "*.late.txt", "late"]
    )
    assert [rules.covers(path) for path in ("a.0000001", "a.late.txt", "src/late")] == [True, False, True]


@pytest.mark.parametrize("is_repository", [True, False])
def test_a_repository_with_crafted_patterns_is_mapped(repo, tmp_path, map_of, monkeypatch, is_repository):
    monkeypatch.setattr(work_tree, "_RISKY_WALK_SECONDS", 0.2)
    repo.commit({LONG_NAME: "def f(): pass\n"})
    attributes = "".join(f"{pattern} linguist-generated\n" for pattern in CRAFTED)
    repo.write({".gitignore": "\n".join(CRAFTED), ".gitattributes": attributes, f"a{LONG_NAME}": ""})
    if not is_repository:
        (repo.path / ".git").rename(tmp_path / "away")
    assert LONG_NAME in map_of(repo.path, ignore=CRAFTED).shown


def test_an_ordinary_gitignore_puts_no_limit_on_git(repo, map_of, monkeypatch):
    monkeypatch.setattr(work_tree, "_RISKY_WALK_SECONDS", 0)
    repo.commit({"src/.gitignore": "# * a * b * c * d *\n*.log\n**/cache/*.tmp.*\n"})
    repo.write({"src/new.py": "a = 1\n"})
    assert "src/new.py" in map_of(repo.path).shown


def test_patterns_that_use_up_their_time_leave_a_note(repo, map_of, monkeypatch):
    repo.commit({"a.py": "def f(): pass\n"})
    monkeypatch.setattr(patterns, "MAX_MATCHING_SECONDS", -1)
    assert not map_of(repo.path, ignore=["*.md"]).ranking.complete
