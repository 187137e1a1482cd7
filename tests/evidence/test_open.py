"""The index at the end of an answer, and `open`."""

import json

import pytest
from support import command

import evidence
from agent_hooks import InputError
from evidence.lecter import text_for_model

ORDERS = "shop/orders.py"


def opened(repo, *references, **options):
    return evidence.ask(repo=repo, open=references, **options)


def spans(packet):
    return [(each.symbol, each.start_line, each.end_line) for each in packet.citations]


def push_down(file, lines=7):
    file.write_text("import os\n" * lines + file.read_text())


def test_every_reference_in_an_index_opens_exactly_its_own_lines(shop):
    packet = evidence.ask("order payment refund upload stock", shop, max_bytes=200)
    assert {"#" in each.reference for each in packet.more} == {True, False}
    for each in packet.more:
        (citation,) = opened(shop, each.reference).citations
        assert (citation.path, citation.start_line, citation.end_line) == (
            each.path,
            each.start_line,
            each.end_line,
        )


def test_the_index_is_grouped_by_file_and_keeps_to_its_bytes(tmp_path):
    for file in range(8):
        functions = (f"def retry_{file}_{n}():\n    return {'upload + ' * 60}1\n" for n in range(20))
        (tmp_path / f"uploads_{file}.py").write_text("\n".join(functions))
    packet = evidence.ask("When is an upload retried?", tmp_path)
    text = text_for_model(packet)
    index = text.partition("More to open")[2].splitlines()[1:]
    files = [line.partition(":")[0] for line in index]
    assert len(files) == len(set(files)) > 1
    assert 1400 < len("\n".join(index)) <= 1500
    assert 12_000 < len(text) < 13_400
    assert not {each.symbol for each in packet.more} & {each.symbol for each in packet.citations}


@pytest.mark.parametrize(
    "reference",
    [
        "charge_card",
        f"{ORDERS}:18",
        f"{ORDERS}:charge_card:16",
        "orders.py::charge_card",
        f"{ORDERS}:17:  if amount",
    ],
)
def test_open_gives_the_body_and_nothing_more(shop, reference):
    assert spans(opened(shop, reference)) == [("charge_card", 16, 19)]


def test_open_lists_callers_callees_and_tests_and_says_how_it_knows(shop):
    (shop / "tests").mkdir()
    (shop / "tests/test_orders.py").write_text("def test_buying():\n    place_order(1, 2)\n")
    (shop / "shop/web.py").write_text("def checkout():\n    place_order(basket, user)\n")
    packet = opened(shop, "place_order")
    links = {each.symbol: each.link for each in packet.more}
    assert links["checkout"] == "caller of place_order"
    assert links["charge_card"] == "callee of place_order"
    assert links["test_buying"] == "test of place_order"
    assert "Links are matched by name." in text_for_model(packet)


def test_a_call_on_a_list_is_no_link_to_a_method_of_the_same_name(tmp_path):
    (tmp_path / "scopes.py").write_text("class Context:\n    def pop(self):\n        self.depth -= 1\n")
    (tmp_path / "work.py").write_text(
        "def serve(context):\n    context.pop()\n\n\ndef last(names):\n    return names.pop()\n"
    )
    assert [each.symbol for each in opened(tmp_path, "Context.pop").more] == ["serve"]


def test_a_file_gives_its_outline(shop):
    packet = opened(shop, "shop/stock.py")
    assert not packet.citations
    assert [each.symbol for each in packet.more][:2] == ["Reservation", "Reservation.__init__"]


def test_a_reference_that_an_edit_moved_is_found_again(shop):
    (refunds,) = (each.reference for each in opened(shop, "README.md").more if each.symbol == "Refunds")
    push_down(shop / ORDERS)
    push_down(shop / "README.md")
    assert spans(opened(shop, f"{ORDERS}:charge_card:16")) == [("charge_card", 23, 26)]
    assert spans(opened(shop, f"{ORDERS}:16-19 charge_card")) == [("charge_card", 23, 26)]
    assert spans(opened(shop, refunds)) == [("Refunds", 12, 14)]


def test_a_reference_to_what_is_gone_changed_or_doubled_is_refused(shop):
    (refunds,) = (each.reference for each in opened(shop, "README.md").more if each.symbol == "Refunds")
    for name, old, new in ((ORDERS, "charge_card", "bill"), ("README.md", "five", "six")):
        (shop / name).write_text((shop / name).read_text().replace(old, new))
    (shop / "shop/mail.py").write_text("\n" + (shop / "shop/mail.py").read_text() * 2)
    causes = {
        f"{ORDERS}:charge_card:16": "not define",
        refunds: "changed",
        "shop/mail.py:deliver:1": "lines 2, 4",
    }
    for reference, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            opened(shop, reference)


OVERLOADS = [
    "  int f(int a) { return 1; }\n",
    "  int f(String s) { return 2; }\n",
    "  int f(long l) { return 3; }\n",
]


def texts_or_refusal(repo, reference):
    try:
        return [each.text for each in opened(repo, reference).citations]
    except InputError:
        return None


@pytest.mark.parametrize("before", ["012", "1"])
@pytest.mark.parametrize("after", ["012", "-012", "210", "102", "01", "02", "-1"])
def test_after_an_edit_an_overload_is_the_same_one_or_refused(tmp_path, before, after):
    def write(members):
        lines = ["\n" if each == "-" else OVERLOADS[int(each)] for each in members]
        (tmp_path / "A.java").write_text("".join(["class A {\n", *lines, "}\n"]))

    write(before)
    line = 2 + before.index("1")
    (reference,) = (each.reference for each in opened(tmp_path, "A.java").more if each.start_line == line)
    write(after)
    is_certain = "1" in after and (before == "012" or after == "-1")
    assert texts_or_refusal(tmp_path, reference) == ([OVERLOADS[1]] if is_certain else None)
    assert texts_or_refusal(tmp_path, f"A.java:{line}-{line} A.f") in (None, [OVERLOADS[1]])


def test_a_deleted_function_is_not_taken_for_a_method_of_the_same_name_or_text(tmp_path):
    store = "class Store:\n    def load(key):\n        return 2\n"
    (tmp_path / "a.py").write_text("\ndef load(key):\n    return 1\n" + store.replace("Store", "Shelf") * 2)
    references = [each.reference for each in opened(tmp_path, "a.py").more if each.symbol.endswith("load")]
    (tmp_path / "a.py").write_text(store)
    assert [texts_or_refusal(tmp_path, each) for each in references] == [None] * 3


@pytest.mark.parametrize(
    "reference", ["index.py:main:1", "index.py:1-2 main", "index.py:2", "index.py:main", "index.py"]
)
def test_a_deleted_file_is_not_taken_for_one_of_the_same_name(repo, monkeypatch, reference):
    repo.commit(dict.fromkeys(["index.py", "src/index.py"], "def main():\n    return 1\n"))
    (repo.path / "index.py").unlink()
    monkeypatch.chdir(repo.path / "src")
    with pytest.raises(InputError, match=r"If you mean src/index\.py"):
        opened(repo.path, reference)


def test_one_bad_reference_costs_only_itself(shop):
    packet = opened(shop, "nothing", "charge_card", f"{ORDERS}:900")
    assert spans(packet) == [("charge_card", 16, 19)]
    assert [note.split()[0] for note in packet.notes] == ["nothing", f"{ORDERS}:900"]


def test_what_does_not_fit_is_told_and_listed(shop):
    packet = opened(shop, "charge_card", "deliver", max_bytes=70)
    assert [each.symbol for each in packet.citations] == ["deliver"]
    assert "1 of 2 did not fit" in packet.notes[0]
    assert "charge_card" in [each.symbol for each in packet.more]


@pytest.mark.parametrize("reference", [".env:1", "../outside.py:1", "link.py:1"])
def test_open_reads_no_secret_and_nothing_outside(shop, reference):
    (shop / ".env").write_text("TOKEN=1\n")
    (shop.parent / "outside.py").write_text("secret = 1\n")
    (shop / "link.py").symlink_to(shop.parent / "outside.py")
    with pytest.raises(InputError, match="was not opened"):
        opened(shop, reference)


@pytest.mark.parametrize("request_", [("--open", "place_order"), ("--grep", "customer", "--path", "shop")])
def test_each_kind_of_call_is_traced_and_replayed(shop, tmp_path, request_):
    trace = tmp_path / "trace.json"
    printed = command("agent-hooks", "ask", *request_, "--repo", shop, "--trace", trace, "--json").stdout
    assert json.loads(printed)["citations"]
    assert command("agent-hooks", "trace", "replay", trace, "--json").stdout == printed
    assert "place_order" in command("agent-hooks", "trace", "show", trace).stdout
