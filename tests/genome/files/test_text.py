import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genome.files.notebook import cell_source, read_cells
from genome.files.text import read_text
from genome.parsing.parse import outline

LINES = st.lists(st.text(' a",\\n日🙂\t[', min_size=1, max_size=8).filter(str.strip), min_size=1, max_size=3)


@given(
    cells=st.lists(LINES, min_size=1, max_size=3),
    indent=st.sampled_from([None, 1, "\t"]),
    shape=st.sampled_from(["lines", "string", "list of one"]),
    ensure_ascii=st.booleans(),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_a_notebook_is_its_cells_however_it_was_saved(cells, indent, shape, ensure_ascii, ending):
    shaped = {"lines": lambda text: text.splitlines(True), "string": str, "list of one": lambda text: [text]}
    decoy = {"source": ["decoy"], "cells": [{"source": "decoy"}], "x": float("nan")}
    saved = [
        {
            "outputs": [decoy],
            "source": shaped[shape]("\n".join(lines)),
            "cell_type": "code",
            "metadata": decoy,
        }
        for lines in cells
    ]
    document = json.dumps({"metadata": decoy, "cells": saved}, indent=indent, ensure_ascii=ensure_ascii)
    data = document.replace("\n", ending).encode("utf-8-sig")
    text = read_text("a.ipynb", data)
    assert text.text.decode() == "".join(f"{line}\n" for lines in cells for line in lines)
    first = 1
    for lines in cells:
        start, end = text.place(first), text.place(first + len(lines) - 1)
        assert cell_source(data[start.start : end.end].decode()) == "\n".join(lines)
        assert start.line == data.count(b"\n", 0, start.start) + 1
        first += len(lines)


def test_an_old_or_cut_notebook_gives_the_cells_that_it_has():
    data = json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": [name]} for name in "ab"]}]})
    assert [cell.lines[0].text for cell in read_cells(data.encode())] == ["a", "b"]
    assert [cell.lines[0].text for cell in read_cells(data.encode()[:-9])] == ["a"]


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [
        ("在庫を表示する", "shift_jis"),
        ("在庫を引き当てる", "euc_jp"),
        ("初始化数据库连接", "gbk"),
        ("檢查使用者是否登入", "big5"),
        ("배송비를 계산한다", "euc_kr"),
        ("Größe prüfen", "cp1252"),
    ],
)
def test_one_comment_in_a_long_file_shows_its_encoding(comment, encoding):
    source = f"// {comment}\n" + "int fare(int n) {\n  return n * 2;\n}\n" * 200
    assert read_text("a.c", source.encode(encoding)).text.decode() == source


def test_a_backslash_inside_a_character_does_not_escape_the_quote():
    data = 'class A {\n  // 在庫を数える\n  String a() { return "一覧表"; }\n  void b() {}\n}\n'.encode(
        "shift_jis"
    )
    assert b'\\"' in data
    assert [each.qualified for each in outline("A.java", data).definitions] == ["A", "A.a", "A.b"]


def test_a_notebook_has_the_symbols_and_imports_of_its_code(repo, map_of):
    cells = [
        {"cell_type": "markdown", "source": ["def prose(): it's not code\n"]},
        {"cell_type": "code", "source": ["!pip install 'pay\n", "import pay\n", "def train(frame): pass"]},
    ]
    repo.commit({"pay.ipynb": json.dumps({"cells": cells}), "pay.py": "rate = 1\n"})
    ranking = map_of(repo.path).ranking
    assert (ranking.symbols("pay.ipynb"), ranking.core) == (["train"], ["pay.py"])
