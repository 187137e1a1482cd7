import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from odd_repos import ODD_REPOS

from evidence import ask
from evidence.trace.format import read_trace
from evidence.trace.replay import replay

# Form feed, NEL and the line separator end a line for `str.splitlines`, and for nothing else.
TEXT = st.text("aé日🙂 \t\x0c\x85\u2028", max_size=60)
SHAPES = {
    "py": 'def total_{n}(invoice):\n    """{doc}\n    {doc} sums an invoice\n    """\n    return "{text}"\n\n',
    "ts": '/**\n * {doc}\n * {doc}\n */\nexport function total{n}(invoice) {{\n  return "{text}";\n}}\n',
    "md": "# Invoice {n} {text}\n\n{doc}\n",
}


def assert_exact(citation, data):
    cited = data[citation.start_byte : citation.end_byte]
    assert citation.text.encode(citation.encoding) == cited != b""
    assert citation.sha256 == hashlib.sha256(data).hexdigest()
    assert data[: citation.start_byte][-1:] in (b"", b"\n")
    assert cited.endswith(b"\n") or citation.end_byte == len(data)
    assert citation.start_line == data.count(b"\n", 0, citation.start_byte) + 1
    assert citation.end_line == data.count(b"\n", 0, citation.end_byte - 1) + 1


@given(
    kind=st.sampled_from(sorted(SHAPES)),
    parts=st.lists(st.tuples(TEXT, TEXT, st.sampled_from(["\n", "\r\n"])), min_size=1, max_size=4),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "cp1252"]),
    ends_line=st.booleans(),
    max_bytes=st.integers(400, 1200),
)
def test_every_citation_equals_the_file_s_bytes(
    tmp_path_factory, kind, parts, encoding, ends_line, max_bytes
):
    root = tmp_path_factory.mktemp("source")
    source = "".join(
        SHAPES[kind].format(n=n, doc=doc, text=text).replace("\n", ending)
        for n, (doc, text, ending) in enumerate(parts)
    )
    data = (source if ends_line else source.rstrip("\r\n")).encode(encoding, errors="replace")
    (root / f"bill.{kind}").write_bytes(data)
    packet = ask("the total of an invoice", root, max_bytes=max_bytes, trace=root / "trace")
    assert packet.citations or packet.left_out
    assert sum(each.end_byte - each.start_byte for each in packet.citations) <= max_bytes
    for citation in packet.citations:
        assert_exact(citation, data)
    assert replay(read_trace(root / "trace")) == packet


@pytest.mark.parametrize("build", ODD_REPOS, ids=lambda build: build.__name__)
def test_an_odd_repository_is_answered(build, tmp_path, scripted):
    odd = build(tmp_path)
    judge = scripted()
    question = "How does post_entry record a payment outside the root? named café deep nested list"
    packet = ask(question, odd.path, judge=judge, trace=tmp_path / "trace.json")
    assert (odd.core, "Ledger.post_entry") in [(each.path, each.symbol) for each in packet.citations]
    assert not set(odd.absent) & {each.path for each in judge.shown[0]}
    assert not any("OUTSIDE_THE_ROOT" in each.text for shown in judge.shown for each in shown)
    trace = read_trace(tmp_path / "trace.json")
    assert replay(trace) == packet
    if trace.candidates[0].reference.snapshot == "live":
        for citation in packet.citations:
            with open(f"{trace.root}/{citation.path}", "rb") as file:
                assert_exact(citation, file.read())
    assert not [wire for wire in odd.tripwires if wire.exists()]


def test_a_past_commit_is_cited_as_it_was(repo):
    old = b"def tax_rate():\n    return 19\n"
    first = repo.commit({"tax.py": old})
    repo.commit({"tax.py": "def tax_rate():\n    return 21\n", "later.py": "def tax_free():\n    pass\n"})
    repo.write({"tax.py": "def tax_rate():\n    return 25\n"})
    assert "25" in ask("What is the tax rate?", repo.path).citations[0].text
    (citation,) = ask("What is the tax rate?", repo.path, at=first).citations
    assert_exact(citation, old)
