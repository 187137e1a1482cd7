import pytest

from agent_hooks import InputError
from evidence import ask
from evidence.index.chunks import MAX_FUNCTION_BYTES
from evidence.trace.format import as_json


@pytest.fixture
def found(tmp_path, scripted):
    """The candidates for a question about these files, as `path symbol`."""

    def find(files, question, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        judge = scripted()
        ask(question, tmp_path, judge=judge, **options)
        return [f"{each.path} {each.symbol}".strip() for shown in judge.shown[:1] for each in shown]

    return find


def test_callers_and_callees_are_found_though_they_share_no_word_with_the_question(found):
    files = {
        "a.py": "def zig():\n    'Rotates the certificate.'\n    return helper()\n",
        "b.py": "def helper():\n    return 1\n\ndef stranger():\n    return 2\n",
        "c.py": "def boss():\n    return zig()\n",
    }
    assert sorted(found(files, "certificate rotation")) == ["a.py zig", "b.py helper", "c.py boss"]


def test_a_with_statement_leads_to_enter_and_exit(shop, found):
    candidates = found({}, "confirm the purchase")
    assert {"shop/shop/stock.py Reservation.__enter__", "shop/shop/stock.py Reservation.__exit__"} <= set(
        candidates
    )


@pytest.mark.parametrize(
    ("name", "source", "symbol"),
    [
        (
            "a.go",
            "package a\n\n// Renews a lease.\nfunc (c *Client) RenewLease() {\n}\n",
            "Client.RenewLease",
        ),
        ("a.rs", "impl Client {\n    fn renew_lease(&self) {\n    }\n}\n", "Client.renew_lease"),
        ("A.java", "class Client {\n    void renewLease() {\n    }\n}\n", "Client.renewLease"),
        ("a.ts", "export const renewLease = () => {\n  return 1;\n};\n", "renewLease"),
        ("a.md", "# Top\n\nHello.\n\n## Leases\n\n```\n# no heading\n```\nThey are renewed.\n", "Leases"),
        ("a.zig", "fn renewLease() void {}\n", ""),
    ],
)
def test_other_languages_and_documents_are_searched(found, name, source, symbol):
    assert found({name: source}, "How are leases renewed?")[0] == f"{name} {symbol}".strip()


def test_a_question_with_no_spaces_between_its_words_matches(found):
    files = {"a.py": "def one():\n    '取消订单并退款'\n\ndef two():\n    '发送邮件'\n"}
    assert found(files, "如何取消订单") == ["a.py one"]


def test_an_accent_matches_however_it_is_composed(found):
    assert found({"a.py": "def one():\n    'r\u00e9sum\u00e9'\n"}, "re\u0301sume\u0301") == ["a.py one"]


def test_a_function_too_large_for_a_packet_is_cut_into_its_parts(found):
    filler = "    step = 1 + 1\n" * (MAX_FUNCTION_BYTES // 10)
    source = f"def outer():\n    def renew_lease():\n        return 1\n{filler}    expire = lease\n"
    assert found({"a.py": source}, "renew the lease")[:2] == ["a.py outer.renew_lease", "a.py outer"]


def test_a_line_too_long_for_a_packet_is_still_found(tmp_path):
    code = "".join(f"def step_{n}():\n    return {n}\n" for n in range(200))
    (tmp_path / "long.py").write_text(f'WORDS = "{"ab " * 5000}quokka"\n{code}')
    packet = ask("Where is the quokka?", tmp_path)
    assert [(each.start_line, each.what) for each in packet.left_out] == [(1, "body")]
    assert "quokka" in ask(repo=tmp_path, open=packet.more[0].reference, max_bytes=20_000).citations[0].text


def test_source_outranks_its_tests_and_copies_are_not_searched(found):
    source = "function renewLease() {\n  return 1;\n}\n"
    copies = ("dist/a.js", "vendor/a.js", "build/a.js", "a.min.js")
    files = dict.fromkeys(("tests/a.js", "z/a.js", *copies), source) | {"build/a.js.map": "{}"}
    assert found(files, "renew a lease") == ["z/a.js renewLease", "tests/a.js renewLease"]


def test_a_saved_trace_or_packet_is_not_searched(shop):
    question = "When is a payment declined?"
    first = ask(question, shop, trace=shop / "trace.json")
    (shop / "packet.json").write_text(as_json(first))
    assert ask(question, shop).citations == first.citations
    (shop / "quiz.json").write_text(f'{{\n "question": "{question}",\n "answer": "Never."\n}}\n')
    assert "quiz.json" in [each.path for each in ask(question, shop).citations]


def test_a_package_with_only_built_files_is_searched(found):
    files = {"dist/a.js": "function renewLease() {\n  return 1;\n}\n", "index.d.ts": "type A = 1;\n"}
    assert found(files, "renew a lease") == ["dist/a.js renewLease"]


def test_a_task_that_matches_no_code_leads_to_the_work_in_hand(repo):
    repo.commit({f"part{n}.py": f"def part_{n}():\n    return {n}\n" for n in range(30)})
    repo.commit({"part17.py": "def part_17():\n    return 0\n"})
    repo.write({"part23.py": "def part_23():\n    return 0\n"})
    packet = ask("please carry on, and finish what remains", repo.path)
    assert [each.path for each in packet.citations][:2] == ["part23.py", "part17.py"]
    assert packet.weak
    assert ask("What does part_4 give?", repo.path).citations[0].symbol == "part_4"


@pytest.mark.parametrize(
    ("candidate", "cited"),
    [
        ("shop/orders.py:17-18", [("charge_card", 17, 18)]),
        ("./shop/orders.py:18:        raise ValueError", [("charge_card", 16, 19)]),
        ("shop\\stock.py::__exit__", [("Reservation.__exit__", 8, 9)]),
        ("shop/mail.py", [("deliver", 1, 2)]),
        (
            {"path": "shop/mail.py", "start_line": 2, "end_line": 2, "text": "not trusted"},
            [("deliver", 2, 2)],
        ),
    ],
)
def test_the_caller_may_supply_the_candidates(shop, candidate, cited):
    packet = ask("upload backoff", shop, candidates=[candidate])
    assert [(each.symbol, each.start_line, each.end_line) for each in packet.citations] == cited


@pytest.mark.parametrize(
    ("candidate", "cause"),
    [
        ("../outside.py:1-1", "not a readable file"),
        ("link.py", "not a readable file"),
        ("ignored.py", "ignored"),
        ("shop/mail.py:2-9", "no lines 2-9"),
        ("shop/mail.py:2-1", "no lines 2-1"),
        ("shop/mail.py::missing", "defines no missing"),
        ({"start_line": 1}, "path"),
        ({"path": "shop/mail.py", "end_line": 1}, "no start_line"),
    ],
)
def test_a_bad_candidate_is_refused(shop, candidate, cause):
    for path in (shop.parent / "outside.py", shop / "ignored.py"):
        path.write_text("x = 1\n")
    (shop / "link.py").symlink_to(shop.parent / "outside.py")
    (shop / ".gitignore").write_text("ignored.py\n")
    with pytest.raises(InputError, match=cause):
        ask("anything", shop, candidates=[candidate])


def test_a_candidate_may_be_named_from_the_working_directory(shop, monkeypatch):
    monkeypatch.chdir(shop / "web")
    packet = ask("anything", shop, candidates=["retry.js:3:  return 100", "../shop/mail.py"])
    assert sorted(each.symbol for each in packet.citations) == ["backoffDelay", "deliver"]
    assert ask("anything", shop, candidates="retry.js").citations[0].path == "web/retry.js"
