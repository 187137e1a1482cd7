"""Secrets are masked in the text for a model, and citations stay exact. The secrets here are made up."""

import pytest

import evidence
from evidence.answer.text import as_text

CONFIG = "database:\n  host: db.internal\n  password: |\n    swordfish\n    marlin\n  port: 5432\n"


@pytest.fixture
def app(shop):
    (shop / "database.yml").write_text(CONFIG)
    return shop


def test_an_answer_masks_a_password_and_says_where(app):
    packet = evidence.ask("database host and password", app)
    text = as_text(packet)
    assert "\t    <secret>\n5\t    <secret>\n\t  port: 5432" in text
    assert "masked as <secret> in database.yml:4,5." in text
    assert [each.text for each in packet.citations if each.path == "database.yml"] == [CONFIG]


def test_a_citation_that_starts_inside_a_value_is_masked(app):
    packet = evidence.ask("", app, open=["database.yml:5-6"])
    assert packet.citations[0].text == "    marlin\n  port: 5432\n"
    assert "5\t    <secret>\n\t  port: 5432" in as_text(packet)


def test_matching_lines_are_masked(app):
    text = as_text(evidence.ask("", app, grep="swordf|marl", max_bytes=10))
    assert "database.yml" in text
    assert "swordfish" not in text
    assert "marlin" not in text


def test_a_judge_is_shown_no_secret(app, scripted):
    judge = scripted()
    evidence.ask("database host and password", app, judge=judge)
    shown = "".join(each.text for batch in judge.shown for each in batch)
    assert "db.internal" in shown
    assert "marlin" not in shown


def test_an_answer_with_no_secret_says_nothing_of_masks(app):
    assert "secret" not in as_text(evidence.ask("place_order", app))


def test_a_secret_in_a_heading_is_not_shown_as_a_symbol(app):
    (app / "cache.md").write_text("# The cache at redis://:swordfish@cache\n\nIt holds baskets.\n")
    text = as_text(evidence.ask("the cache of baskets", app))
    assert "cache.md:1-3 The cache at redis://:<secret>@cache" in text
