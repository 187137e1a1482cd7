import pytest
from hypothesis import given
from hypothesis import strategies as st

from replay_corpus.effects.tools import PendingCall


def run(command, output="", name="Bash", **input):
    call = PendingCall("id", name, {"command": command, **input}, "/p")
    call.finish(output)
    return call


@pytest.mark.parametrize(
    ("command", "reads", "edits", "queries"),
    [
        ("cat a 'b c' \"d\" e\\ f 2>/dev/null", ["a", "b c", "d", "e f"], [], []),
        ("cd src && sed -n '1,9p' a; (cd x; head -n 5 b); tail -20 ../c", ["src/a", "src/x/b", "c"], [], []),
        ("nl -ba a | sed -n 3,4p", ["a"], [], []),
        ("bash -lc 'cat a'", ["a"], [], []),
        (["/bin/zsh", "-lc", "cat a"], ["a"], [], []),
        (["rg", "it's", "src"], [], [], ["it's"]),
        ("make 2>&1 | grep x | head -20\necho done\ncat \\\n a 2>/dev/null", ["a"], [], []),
        ("cat $FILE *.py", [], [], []),
        ("echo 'cat a'; git commit -m \"$(cat <<'E'\ngrep x\nE\n)\"", [], [], []),
        ("ls | grep x; cat a | grep y", ["a"], [], []),
        ("rg -n -g '*.py' -A 3 'a|b' src && grep -rn -e -x .", [], [], ["a|b", "-x"]),
        ("git -C src grep -n x; rg --files", [], [], ["x"]),
        ("find . -name grep -exec grep -l x {} +; ls | xargs grep y", [], [], ["x", "y"]),
        ("if true; then LC_ALL=C timeout 5 grep -r x; fi", [], [], ["x"]),
        ("sed -i '' 's/a/b/' a; sed -i.bak -e s/a/b/ b; perl -0pi -e 's/a/b/' c", [], ["a", "b", "c"], []),
        ("cat > a <<'E'\ncat b\nE\necho x >> c; make > log; date | tee -a d", [], ["a", "c", "d"], []),
        ("cat <<E > a\nx\nE", [], ["a"], []),
        ("apply_patch <<'E'\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nE", [], ["a"], []),
    ],
)
def test_commands(command, reads, edits, queries):
    call = run(command)
    assert list(call.reads) == [f"/p/{name}" for name in reads]
    assert list(call.edits) == [f"/p/{name}" for name in edits]
    assert [search.query for search in call.searches] == queries


def test_a_file_that_was_not_there_was_not_read():
    assert run("cat a b", "cat: a: No such file or directory").reads == ("/p/b",)


@pytest.mark.parametrize(
    ("command", "output", "files", "flags"),
    [
        ("rg -n x", "b.py:1:x\nb.py-2-y.py\n--\nmy docs/a.md:3:x\nb.py:9:x", ["b.py", "my docs/a.md"], ""),
        ("grep -rl x .", "./01-a/b.py\r\n./Makefile", ["01-a/b.py", "Makefile"], ""),
        ("grep x a.py", "other.py: x", ["a.py"], ""),
        ("ls; grep -rn x src", "z.py\nsrc/b.py\nsrc/a.py:1:x", ["src/a.py"], ""),
        ("rg x | head -2", "a.py:x\nb.py:x\n", ["a.py", "b.py"], "capped"),
        ("rg x | head", "a.py:x\n", ["a.py"], ""),
        ("rg x", "Warning: truncated output (original token count: 9)\n", [], "capped empty"),
        ("rg x", "Exit code 1", [], "empty"),
        ("rg x", "a.py:caf\ufffd", ["a.py"], "garbled"),
        ("rg x", "a.py:cafÃ©", ["a.py"], "garbled"),
        ("rg x", "a.py:café", ["a.py"], ""),
        (None, "No matches found\n\n[Showing results with pagination = limit: 5, offset: 0]", [], "empty"),
        (None, "a.py:1:x\n\n[Showing results with pagination = limit: 1]", ["a.py"], "capped"),
        (None, "Found 2 files limit: 9\na.py\nb.py", ["a.py", "b.py"], ""),
    ],
)
def test_search_output(command, output, files, flags):
    (search,) = (run(command, output) if command else run("", output, "Grep", pattern="x")).searches
    assert list(search.files) == [f"/p/{name}" for name in files]
    assert [flag for flag in ("capped", "empty", "garbled") if getattr(search, flag)] == flags.split()


@pytest.mark.parametrize(
    ("command", "files_only"),
    [
        ("grep -rl x .", [True]),
        ("rg x src --count", [True]),
        ("git grep -c x; rg -n -C2 x", [True, False]),
        ("ls -l; grep -rn x . | wc -l", [False]),
        ("rg -L x; rg -n -thtml x; rg -tc x", [False, False, False]),
        ("rg -l0 x; grep -lm1 x a.py; rg --count-matches x", [True, True, True]),
    ],
)
def test_a_command_may_ask_only_which_files_match(command, files_only):
    assert [search.files_only for search in run(command, "a.py").searches] == files_only


@pytest.mark.parametrize(
    ("arguments", "output", "files_only"),
    [
        ({}, "Found 1 file\na.py", True),
        ({}, "Found 1 matches\na.py:\n  Line 1: x", False),
        ({"output_mode": "count"}, "a.py:1", True),
        ({"output_mode": "content"}, "a.py:1:x", False),
    ],
)
def test_a_tool_may_ask_only_which_files_match(arguments, output, files_only):
    assert run("", output, "Grep", pattern="x", **arguments).searches[0].files_only == files_only


PIECES = [
    "cat",
    "grep",
    "sed -i",
    "cd",
    "bash -c",
    "xargs",
    "git",
    "echo",
    "a",
    "-e",
    "E",
    *"|;&()'\"`<>\n\\$",
    "<<",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_command_gives_absolute_paths(pieces):
    call = run("cat first\n" + " ".join(pieces))
    assert all(path.startswith("/") for path in call.reads + call.edits)


@pytest.mark.parametrize(
    "command", ["(" * 5000 + "cat a", "env " * 5000 + "cat a", "cat a && " * 5000 + "true"]
)
def test_deep_commands_stop_at_the_limit(command):
    assert set(run(command).reads) <= {"/p/a"}


@pytest.mark.parametrize(
    ("command", "kind", "ranges"),
    [
        ("cat a", "read", [(1, None)]),
        ("sed -n '5,9p;20,+2p' a; echo ---; rg x", "read", [(5, 9), (20, 22)]),
        ("nl -ba a | sed -n '3,4p'", "read", [(3, 4)]),
        ("tail -n +10 a | head -5", "read", [(10, 14)]),
        ("head a; tail -5 a; cat a | grep x", "read", [(1, 10)]),
        ("rtk read a --level minimal", "read", []),
        ("head -5 a | sed -n 10,20p", "read", []),
        ("rtk read a", "read", [(1, None)]),
        ("mise exec node@22 -- head -n 3 a", "read", [(1, 3)]),
        ("cat a && make", "other", [(1, None)]),
        ("cd src && rg x | sort | head", "search", []),
        ("ls -la; git ls-files | wc -l; rg --files", "list", []),
        ("timeout 60 cargo tree", "other", []),
        ("find . -name '*.pyc' -delete", "other", []),
        ("find . | xargs rm", "other", []),
        ("sed -i s/a/b/ a", "edit", []),
    ],
)
def test_a_commands_kind_and_lines(command, kind, ranges):
    call = run(command).frozen()
    assert (call.kind, [(lines.start, lines.end) for lines in call.ranges]) == (kind, ranges)


@pytest.mark.parametrize(
    ("command", "output", "listed"),
    [
        ("ls src", "a.py\nb.py", ["src/a.py", "src/b.py"]),
        ("ls -l src", "total 8\n-rw-r--r--@ 1 me staff 10 Feb  1 10:00 my file.py", ["src/my file.py"]),
        ("ls src docs", "docs:\na.md\n\nsrc:\nb.py", ["docs/a.md", "src/b.py"]),
        ("ls src/*.py", "src/a.py", ["src/a.py"]),
        ("cd src; find . -name '*.py'", "./a.py\nfind: './x': Permission denied", ["src/a.py"]),
        (
            "tree src",
            "src\n├── deep\n│   └── a.py\n└── b.py\n\n2 files",
            ["src/deep", "src/deep/a.py", "src/b.py"],
        ),
    ],
)
def test_listings(command, output, listed):
    assert list(run(command, output).listed) == [f"/p/{name}" for name in listed]
