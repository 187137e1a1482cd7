"""The bundled errors are well formed, sourced, free of secrets and split by family.

Failures name ids and families, never messages, so that running these tests shows no held-out text.
"""

import hashlib
import json
import re
from collections import Counter
from importlib.resources import files

import pytest

FIELDS = {"id", "provider", "status", "message", "kind", "action", "source", "family"}
KINDS = {
    "shrink": {"context_overflow"},
    "retry": {"rate_limit", "overloaded", "server_error", "network"},
    "end": {"auth", "quota", "invalid_request", "content_policy", "model_unavailable"},
}
CHECK_PERCENT = 35
REPORT_URL = re.compile(r"https://github\.com/[\w.-]+/[\w.-]+/(issues|pull)/\d+")
# Each private shape comes with a made-up sample, which proves that its pattern can match.
PRIVATE = {
    "key": (r"\b(sk|ak|gsk|xai|hf|ghp|nvapi)[-_][\w-]{16,}|\b(AIza|AKIA|eyJ)[\w-]{16,}", "sk-" + "a1" * 12),
    "account or request id": (
        r"\b(org|proj|req|call|toolu)[-_](?=[A-Za-z]*\d)[A-Za-z0-9]{12,}",
        "org-" + "a1" * 8,
    ),
    "uuid or long hex": (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}", "a1" * 16),
    "e-mail address": (r"[\w.+-]+@[\w-]+\.[A-Za-z]{2,}", "user@example.com"),
    "home path": (r"(/home/|/Users/|\\Users\\+)\w", "/home/user"),
}


def read(split):
    text = (files("triage") / "data" / "errors" / f"{split}.jsonl").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()]


TUNE, CHECK = read("tune"), read("check")
ROWS = TUNE + CHECK


def ids_where(is_wrong):
    return [row["id"] for row in ROWS if is_wrong(row)]


def test_there_are_at_least_500_rows():
    count = len(ROWS)
    assert count >= 500


def test_rows_have_the_documented_fields():
    assert ids_where(lambda row: set(row) != FIELDS) == []
    assert ids_where(lambda row: not all(row[field].strip() for field in FIELDS - {"status"})) == []
    assert ids_where(lambda row: row["status"] not in (None, *range(200, 600))) == []


@pytest.mark.parametrize("field", ["id", "message"])
def test_no_two_rows_share(field):
    counts = Counter(row[field] for row in ROWS)
    assert ids_where(lambda row: counts[row[field]] > 1) == []


def test_kind_agrees_with_action():
    assert ids_where(lambda row: row["kind"] not in KINDS[row["action"]]) == []


@pytest.mark.parametrize("split", ["tune", "check"])
def test_each_file_holds_all_ten_kinds(split):
    assert {row["kind"] for row in read(split)} == set().union(*KINDS.values())


def test_no_family_is_in_both_files():
    assert {row["family"] for row in TUNE} & {row["family"] for row in CHECK} == set()


def test_only_the_hash_puts_a_g_family_in_check():
    # One way only: a family that a rule was fitted to moves from check to tune, and none moves back.
    families = {row["family"] for row in CHECK if row["family"].startswith("g")}
    buckets = {family: int(hashlib.sha256(family.encode()).hexdigest(), 16) % 100 for family in families}
    assert max(buckets.values()) < CHECK_PERCENT


def test_a_g_family_has_at_most_three_rows():
    sizes = Counter(row["family"] for row in ROWS if row["family"].startswith("g"))
    assert max(sizes.values()) <= 3


def test_each_row_names_a_public_report():
    assert ids_where(lambda row: not REPORT_URL.fullmatch(row["source"])) == []


@pytest.mark.parametrize("shape", PRIVATE)
def test_no_message_holds_private_details(shape):
    pattern, sample = PRIVATE[shape]
    assert re.search(pattern, sample)
    assert ids_where(lambda row: re.search(pattern, row["message"])) == []
