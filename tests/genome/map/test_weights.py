"""Each weight alone decides between a pair of files."""

import pytest
from support import GitRepo

from genome.map import blend

PROMPT = "Invoices get the wrong timezone when the quota is reached. See named/z.rb"
TEXT = "x = 1\n"
# For each weight, the file that it puts ahead and the one that would be ahead without it.
PAIRS = {
    "churn": ("churn/z.py", "churn/a.py"),
    "folder_churn": ("churn/a.py", "calm/a.py"),
    "size": ("size/z.py", "size/a.py"),
    "path": ("path/invoice.py", "path/a.py"),
    "content": ("content/z.py", "content/a.py"),
    "messages": ("history/z.py", "history/a.py"),
    "named": ("named/z.rb", "named/named/a.rb"),
    "prose": ("content/z.py", "content/a.md"),
    "test": ("kind/z.py", "kind/test_a.py"),
    "fixture": ("kind/z.py", "fixtures/a.py"),
    "copied": ("kind/z.py", "kind/a.min.js"),
}


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    repo = GitRepo(tmp_path_factory.mktemp("fixed"))
    files = dict.fromkeys((path for pair in PAIRS.values() for path in pair), TEXT)
    larger = dict.fromkeys(["kind/test_a.py", "fixtures/a.py", "kind/a.min.js"], TEXT * 2)
    matching = dict.fromkeys(["content/z.py", "content/a.md"], "quota\n")
    repo.commit(files | larger | matching | {"size/z.py": TEXT * 500, "named/named/a.rb": TEXT * 500})
    repo.commit({"history/z.py": "x = 2\n"}, "Fix the timezone")
    repo.commit(dict.fromkeys(["history/a.py", "churn/z.py"], "x = 2\n"), "Tidy")
    return repo.path


def is_ahead(made, winner, loser):
    return made.shown.index(winner) < made.shown.index(loser)


def test_every_weight_has_a_pair():
    assert set(PAIRS) == set(blend.Weights._fields)


@pytest.mark.parametrize("weight", PAIRS)
def test_the_weight_decides_its_pair(weight, fixed, map_of, monkeypatch):
    assert is_ahead(map_of(fixed, PROMPT), *PAIRS[weight])
    monkeypatch.setattr(blend, "WEIGHTS", blend.WEIGHTS._replace(**{weight: 0}))
    assert not is_ahead(map_of(fixed, PROMPT), *PAIRS[weight])
