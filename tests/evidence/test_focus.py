"""`path`, `grep`, a bare identifier, the size of an answer, and a question that the source cannot answer."""

import pytest

import evidence
from agent_hooks import InputError
from evidence import lecter
from evidence.lecter import text_for_model


def symbols(packet):
    return list(dict.fromkeys(each.symbol for each in packet.citations))


@pytest.fixture
def crowded(shop):
    """With enough about customers to fill a packet."""
    for file in range(6):
        functions = (
            f"def greet_{file}_{n}(customer):\n    return {'customer.name + ' * 30}1\n" for n in range(10)
        )
        (shop / f"shop/greetings_{file}.py").write_text("\n".join(functions))
    return shop


def test_a_path_comes_first_and_lets_in_what_it_calls(crowded):
    assert evidence.ask("customer name", crowded).citations[0].path.startswith("shop/greetings")
    packet = evidence.ask("customer name", crowded, path="shop/orders.py")
    assert packet.citations[0].path == "shop/orders.py"
    assert "deliver" in symbols(packet)


def test_matches_come_first_and_let_in_what_they_call(crowded):
    packet = evidence.ask("customer name", crowded, grep=r'"Thank \w+"')
    assert symbols(packet)[0] == "place_order"
    assert "deliver" in [*symbols(packet), *(each.symbol for each in packet.more)]


def test_a_pattern_gets_half_the_bytes_unless_the_caller_gives_a_size(crowded):
    def cited(**size):
        packet = evidence.ask(repo=crowded, grep="def greet_", context=1, **size)
        return sum(len(each.text) for each in packet.citations)

    assert 5000 < cited() <= 6000
    assert 10_000 < cited(max_bytes=12_000) <= 12_000


def test_a_pattern_s_answer_does_not_mention_the_missing_model(shop):
    assert "lexical" in text_for_model(evidence.ask("customer name", shop))
    assert "lexical" not in text_for_model(evidence.ask("customer name", shop, grep="customer"))


def test_a_pattern_that_matches_only_elsewhere_gives_that_and_the_path_too(crowded):
    packet = evidence.ask("a declined payment", crowded, grep="outbox", path="shop/orders.py")
    assert symbols(packet)[:2] == ["deliver", "charge_card"]
    assert "only elsewhere" in packet.notes[-1]


def test_a_pattern_that_would_never_end_is_cut_short(shop, monkeypatch):
    monkeypatch.setattr(lecter, "_GREP_SECONDS", 0.05)
    (shop / "long.py").write_text(f"name = '{'a' * 60}'\n")
    assert "ran out of time" in evidence.ask(repo=shop, grep=r"(a|aa)+(?<=a)\1[bc]").notes[-1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"grep": "("}, "not a regular expression"),
        ({"grep": "(a{1000}){1000}"}, "repeats too many times"),
        ({"question": "orders", "path": "nowhere"}, "no file is in nowhere"),
        ({"grep": "a", "open": "deliver"}, "cannot be combined"),
    ],
)
def test_a_bad_request_is_refused(shop, arguments, cause):
    with pytest.raises(InputError, match=cause):
        evidence.ask(repo=shop, **arguments)


def test_a_bare_identifier_gets_its_whole_definition_and_an_index(crowded):
    packet = evidence.ask("place_order", crowded)
    assert [(each.symbol, each.start_line, each.end_line) for each in packet.citations] == [
        ("place_order", 5, 13)
    ]
    assert "charge_card" in [each.symbol for each in packet.more]


def test_each_heading_gives_the_lines_that_follow_it(shop):
    text = text_for_model(evidence.ask("place_order", shop, max_bytes=200))
    starts = [line.partition("\t")[0] for line in text.partition("\n\n")[0].splitlines()]
    assert starts == ["shop/orders.py:5-5 place_order", "5", ":11-13 place_order", "11", "", ""]


def test_a_question_about_a_name_that_is_not_there_gets_a_short_answer(crowded):
    usual = evidence.ask("How is a customer greeted by name?", crowded)
    assert (usual.weak, usual.missing_words) == (False, ())
    packet = evidence.ask("How is a customer greeted in Slack?", crowded)
    assert (packet.weak, packet.missing_words) == (True, ("Slack",))
    assert len(text_for_model(packet)) < 3000 < len(text_for_model(usual))


def test_a_task_may_name_what_it_adds(crowded):
    packet = evidence.ask("Add a refund_basket that undoes a charge", crowded)
    assert (packet.weak, packet.missing_words) == (False, ("refund_basket",))
