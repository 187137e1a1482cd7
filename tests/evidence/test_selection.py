"""With a question, the bytes go to code that does something."""

import pytest

import evidence
from evidence.answer.text import as_text
from evidence.index.filler import Content, classify

QUESTION = "How is a coupon applied to the basket?"
APPLY = "def apply_coupon(basket, coupon):\n    basket.total -= coupon.amount\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def paths(packet):
    return list(dict.fromkeys(each.path for each in packet.citations))


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ('"""Coupons."""\nfrom a import (\n    b,\n)\nimport c\n__all__ = [\n    "b",\n]\n', Content.IMPORTS),
        ("'use client';\nimport {\n  a,\n} from './a';\nexport * from './b';\n", Content.IMPORTS),
        ('package shop\n\nimport (\n\t"fmt"\n)\n', Content.IMPORTS),
        ("use std::{\n    fs,\n};\npub mod coupon;\n", Content.IMPORTS),
        ("#include <stdio.h>\n", Content.IMPORTS),
        ("import os\nLIMIT = 3\n", Content.DECLARATIONS),
        ("const styles = StyleSheet.create({\n  row: { flex: 1 },\n});\n", Content.DECLARATIONS),
        ("interface Props {\n  onPay: () => void;\n  return?: string;\n}\n", Content.DECLARATIONS),
        ("import os\nif os.name:\n    start()\n", Content.CODE),
        ("app.get('/', (request) => {\n});\n", Content.CODE),
    ],
)
def test_blocks_are_told_apart(text, content):
    assert classify(text, is_function=False) == content


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("abstract pay(amount: number): void;", Content.DECLARATIONS),
        ("def pay(self):\n    raise NotImplementedError\n", Content.DECLARATIONS),
        ("def pay(self):\n    return 1\n", Content.CODE),
        ("const pay = (amount) => charge(amount);", Content.CODE),
    ],
)
def test_a_function_with_no_body_is_a_declaration(text, content):
    assert classify(text, is_function=True) == content


def test_imports_and_tables_of_styles_are_not_cited(shop):
    files = {
        "shop/coupons.py": APPLY,
        "shop/__init__.py": 'from shop.coupons import apply_coupon\n\n__all__ = ["apply_coupon"]\n',
        "web/index.js": "export { applyCoupon, basket } from './coupon';\n",
        "web/look.js": "const styles = StyleSheet.create({\n  coupon: { flex: 1 },\n  basket: { flex: 2 },\n});\n",
    }
    cited = paths(evidence.ask(QUESTION, write(shop, files)))
    assert cited[0] == "shop/coupons.py"
    assert files.keys() & cited == {"shop/coupons.py"}
    assert "web/index.js" in paths(evidence.ask("Where is the coupon re-exported?", shop))


def test_a_constant_is_cited_if_it_is_the_answer(shop):
    write(shop, {"shop/limits.py": "import os\n\nMAX_COUPONS = 3\n"})
    assert paths(evidence.ask("What is the max number of coupons?", shop))[0] == "shop/limits.py"


def test_tests_and_documents_come_after_source_unless_they_are_asked_for(tmp_path):
    test = "def test_a_coupon_is_applied_to_the_basket():\n    assert applied(coupon, basket)\n"
    write(tmp_path, {"tests/test_coupon.py": test, "till.py": "def total(basket):\n    return 1\n"})
    write(tmp_path, {f"other_{n}.py": f"def other_{n}():\n    return 1\n" for n in range(3)})
    assert paths(evidence.ask(QUESTION, tmp_path)) == ["till.py", "tests/test_coupon.py"]
    assert paths(evidence.ask("Which test has a coupon applied to the basket?", tmp_path))[0].startswith(
        "tests"
    )


@pytest.mark.parametrize(("rows", "is_whole"), [(130, True), (600, False)])
def test_a_long_function_is_cited_in_one_piece(shop, rows, is_whole):
    filler = "  total = total + stepOfTheLongSum(1);\n" * rows
    wanted = "  if (coupon) {\n    basket.applied = coupon;\n  }\n"
    write(shop, {"web/Till.jsx": f"function Till() {{\n{filler}{wanted}{filler}}}\n"})
    (citation,) = (each for each in evidence.ask(QUESTION, shop).citations if each.path == "web/Till.jsx")
    assert wanted in citation.text
    assert citation.start_line < rows - 30 < rows + 40 < citation.end_line
    assert citation.text.startswith("function Till") == is_whole


def test_the_likeliest_function_has_the_first_claim_on_the_bytes(tmp_path):
    notes = "# How a coupon is applied to the basket\n\n" + "A coupon is applied to the basket.\n" * 20
    write(tmp_path, {"notes.md": notes, "till.py": "def total(basket):\n" + "    step = 1\n" * 50})
    write(tmp_path, {f"other_{n}.py": f"def other_{n}():\n    return 1\n" for n in range(9)})
    assert (
        evidence.ask("Which docs say how a coupon is applied to the basket?", tmp_path).citations[0].path
        == "notes.md"
    )
    packet = evidence.ask("Which docs say how a coupon is applied to the basket?", tmp_path, max_bytes=1000)
    assert paths(packet) == ["till.py"]


def test_a_named_definition_is_shown_or_listed(shop):
    many = {f"shop/coupon_{n}.py": APPLY.replace("apply", f"apply_{n}") for n in range(150)}
    write(shop, many | {"far/x.py": "ZZ_TOP = 1\n\n\nclass Quux:\n    size = 1\n    mass = 2\n"})
    packet = evidence.ask(f"{QUESTION} Does Quux or ZZ_TOP matter?", shop, max_bytes=1)
    assert {"Quux", "ZZ_TOP"} <= {each.symbol for each in packet.more[:2]}


def test_each_file_in_path_gives_something(shop):
    many = "\n".join(APPLY.replace("apply", f"apply_{n}") for n in range(300))
    write(shop, {"shop/coupons.py": many, "web/site.css": ".banner {\n  color: red;\n}\n"})
    packet = evidence.ask(QUESTION, shop, path=["shop/coupons.py", "web/site.css", "README.md"])
    assert {"shop/coupons.py", "web/site.css", "README.md"} <= set(paths(packet))


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n")])
def test_a_file_s_parts_are_in_source_order_and_joined_where_they_touch(tmp_path, encoding, ending):
    source = f"def clear(basket):\n    return 0\n\n\ndef total(basket):\n    return 1\nimport z\n{APPLY}"
    (tmp_path / "till.py").write_text(source, encoding, newline=ending)
    packet = evidence.ask(QUESTION, tmp_path)
    assert packet.citations[0].symbol == "apply_coupon"
    assert as_text(packet).startswith(
        "till.py:1-6 clear, total\n1\tdef clear(basket):\n\t    return 0\n\n\n5\tdef total(basket):\n"
        "\t    return 1\n:8-9 apply_coupon\n8\tdef apply_coupon("
    )


def test_the_index_leaves_out_unlikely_declarations_that_it_cannot_name(tmp_path):
    page = "import { basket } from './shop';\n\nconst A = 1;\nconst B = 2;\n"
    packet = evidence.ask(QUESTION, write(tmp_path, {"till.py": APPLY, "page.js": page}), max_bytes=1)
    assert [each.symbol for each in packet.more] == ["apply_coupon"]


def test_a_common_name_is_a_link_only_if_the_caller_knows_its_home(tmp_path):
    files = {
        "till.py": "from mail import send\n\n\ndef pay(rows):\n    send(next(rows))\n    log.record(add_tax(1))\n",
        "mail.py": "def send(text):\n    return text\n",
        "tax.py": "def add_tax(amount):\n    return amount\n",
        "cursor.py": "class Cursor:\n    def next(self):\n        return 1\n",
        "audio.py": "def record(seconds):\n    return seconds\n",
    }
    packet = evidence.ask(repo=write(tmp_path, files), open="pay")
    assert {each.symbol for each in packet.more if each.link} == {"send", "add_tax"}
