import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_hooks import InputError
from genome.files.encodings import find_encoding, split_lines
from genome.files.notebook import cell_source, read_cells
from genome.files.text import read_text
from genome.index.snapshots import load_snapshot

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
    ("label", "encoding"),
    [
        ("Shift_JIS", "cp932"),
        ("cp932", "cp932"),
        ("latin-1", "cp1252"),
        ("EUC-KR", "cp949"),
        ("utf_8", "utf-8"),
        ("UTF-16LE", "utf-16-le"),
        ("cp850", "cp850"),
        ("punycode", None),
        ("zlib", None),
        ("replacement", None),
        ("x-user-defined", None),
        ("\0", None),
        ("", None),
    ],
)
def test_a_label_names_an_encoding_of_text_or_nothing(label, encoding):
    assert find_encoding(label) == encoding


@pytest.mark.parametrize("marked", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_overrides_the_setting(marked):
    file = read_text("a.c", "\ufeff// größe\n".encode(marked), "cp932")
    assert (file.text.decode(), file.encoding, file.has_invalid_bytes) == ("// größe\n", marked, False)


def test_one_stray_byte_spoils_only_itself():
    file = read_text("a.py", "größe = 1 # ".encode() + b"\x92\n")
    assert (file.text.decode(), file.has_invalid_bytes) == ("größe = 1 # \ufffd\n", True)


@given(
    pieces=st.lists(st.sampled_from([b"\n", b"\0", b"a", b"0", b"\x81", b"\xd8", b"\xdc", b"\n\0", b"\0\n"])),
    encoding=st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "cp932", "cp949", "gb18030", "cp1252"]),
)
def test_a_damaged_file_has_the_same_lines_as_its_text(pieces, encoding):
    file = read_text("a.c", b"".join(pieces) + "    ".encode(encoding), encoding)
    assert len(split_lines(file.text)) == len(file.line_starts) - 1
    assert file.line_starts[-1] == len(file.data)


def test_attributes_override_the_setting_and_a_change_of_either_is_seen(repo, index_of):
    source = 'class A {\n  String 在庫() { return "一覧表"; }\n  void b() {}\n}\n'
    assert b'\\"' in source.encode("cp932")  # the second byte of 表 is a backslash
    repo.commit({"old/A.java": source.encode("cp932"), "A.java": source.encode("euc_jp")})
    index, names = index_of(repo.path), ["A", "A.在庫", "A.b"]

    def read_correctly(encoding, at=None):
        outlines = index.outlines(load_snapshot(index, {"encoding": encoding}, at))
        return [path for path in outlines if [each.qualified for each in outlines[path].definitions] == names]

    assert read_correctly("utf-8") == []
    assert read_correctly("sjis") == ["old/A.java"]
    repo.commit({".gitattributes": "old/** encoding=Shift_JIS\n"})
    assert read_correctly("euc-jp") == read_correctly("euc-jp", "HEAD") == ["A.java", "old/A.java"]
    repo.write({"old/.gitattributes": "*.java !encoding\n"})
    assert read_correctly("euc-jp") == ["A.java"]
    with pytest.raises(InputError, match=r"genome\.encoding is 'sjis-x'"):
        read_correctly("sjis-x")


def test_a_working_tree_encoding_applies_on_disk_and_not_in_commits(repo, index_of):
    repo.commit(
        {".gitattributes": "*.py working-tree-encoding=UTF-16LE\n", "a.py": "größe = 1\n".encode("utf-16-le")}
    )
    index = index_of(repo.path)
    for at in (None, "HEAD"):
        (file,) = load_snapshot(index, {"encoding": "cp932"}, at).texts(["a.py"])
        assert file.string == "größe = 1\n"


def test_utf_16_is_mapped_with_its_symbols(repo, map_of):
    repo.commit({"Ledger.cs": "class Ledger {\r\n  int Sum(int n) { return n; }\r\n}\r\n".encode("utf-16")})
    assert map_of(repo.path).ranking.symbols("Ledger.cs") == ["Ledger", "Sum"]


def test_a_notebook_has_the_symbols_and_imports_of_its_code(repo, map_of):
    cells = [
        {"cell_type": "markdown", "source": ["def prose(): it's not code\n"]},
        {"cell_type": "code", "source": ["!pip install 'pay\n", "import pay\n", "def train(frame): pass"]},
    ]
    repo.commit({"pay.ipynb": json.dumps({"cells": cells}), "pay.py": "rate = 1\n"})
    ranking = map_of(repo.path).ranking
    assert (ranking.symbols("pay.ipynb"), ranking.core) == (["train"], ["pay.py"])
