"""Lecter's ranking of a fixed repository, and the proof that every weight has a part in it.

After a deliberate change, run this file once with `TEST_RECORD=1` and read the difference in ranking.json.
"""

import json
import os
from pathlib import Path

import pytest

from agent_hooks.plugin import Runtime
from evidence._lecter import Lecter
from evidence._search import discovery, grep_ranking, links, ranking, recent
from evidence._search.loading import NO_TIME_LIMITS
from evidence._values import Request

RECORDED = Path(__file__).with_name("ranking.json")
RECORD = os.environ.get("TEST_RECORD")
WEIGHTS = [
    (module, name)
    for module in (discovery, grep_ranking, links, ranking, recent)
    for name, value in vars(module).items()
    if name.isupper() and isinstance(value, float) and not name.endswith("_FLOOR")
]
LIBRARY = {
    "library/loans.py": """\
LOAN_DAYS = 21


class Loan:
    '''A book that a member has borrowed.'''

    period = LOAN_DAYS

    def __init__(self, book, member):
        self.book, self.member = book, member

    def renew(self):
        self.extensions += 1
        return due_date(self)

    def is_capped(self):
        return self.extensions > 2


def due_date(loan):
    return loan.start + loan.period


def borrow_book(book, member):
    with Shelf(book):
        return Loan(book, member)
""",
    "library/fines.py": """\
def overdue_fine(loan, today):
    return max(0, today - due_date(loan)) * daily_rate(loan.member)


def daily_rate(member):
    return 5 if member.is_child else 20


def waive_fine(member):
    schedule(send_notice, member)
""",
    "library/shelf.py": """\
class Shelf:
    def __enter__(self):
        self.lock.acquire()

    def __exit__(self, *error):
        self.lock.release()
""",
    "library/mail.py": "def send_notice(member):\n    outbox.append(member.address)\n",
    "library/catalogue.py": "def find_title(words):\n    return [book for book in books if words in book]\n",
    "library/members.py": "def enrol(name):\n    return cards.issue(name)\n",
    "library/reports.py": "def yearly_totals(rows):\n    return sum(rows)\n",
    "library/backup.py": "def copy_tables(disk):\n    disk.write(tables)\n",
    "library/rooms.py": "def reserve(room, hour):\n    room.hours.add(hour)\n",
    "tests/test_fines.py": "def test_an_overdue_fine_grows():\n    assert overdue_fine(loan, 30)\n",
    "docs/rules.md": "# Fines\n\nAn overdue book costs a fine each day, unless the loan is renewed.\n",
}
HISTORY = [
    *[("library/reports.py", "Adjust the totals")] * 4,
    ("library/backup.py", "Survive a power cut"),
    ("library/catalogue.py", "Tidy"),
    ("library/shelf.py", "Tidy"),
    ("library/mail.py", "Tidy"),
]
QUESTIONS = [
    "How is the fine for an overdue book worked out?",
    "What happens when a member borrows a book?",
    "How often can a loan be renewed?",
    "Who calls waive_fine, and what does daily_rate give a child?",
    "How are late returns penalised?",
    "it did not survive the power cut",
    "carry on with the rooms",
    "does the overdue fine grow each day?",
    "the fine for an overdue book belongs in library/rooms.py",
    "look at catalogue.py, then the notice to the member",
    "please finish what remains",
]
FOCUSED = [
    Request(grep="due_date|member", question="overdue"),
    Request(grep="due_date", paths=("library/loans.py",)),
    Request(question="When is a loan due?", paths=("library/fines.py",)),
]
ASKED = {
    f"{search}: {request.words}": (search, request)
    for search, requests in (("lexical", FOCUSED), ("lexical", QUESTIONS), ("embeddings", QUESTIONS))
    for request in (Request(question=each) if isinstance(each, str) else each for each in requests)
}


@pytest.fixture
def rank(repo, model):
    repo.commit(LIBRARY)
    for number, (path, message) in enumerate(HISTORY):
        repo.commit({path: LIBRARY[path] + "\n" * (number + 1)}, message)
    repo.write({"library/members.py": LIBRARY["library/members.py"] + "\n"})
    with_model = Lecter(Runtime.open(repo.path), NO_TIME_LIMITS)
    model.rename(model.with_name("elsewhere"))
    lexical = Lecter(Runtime.open(repo.path), NO_TIME_LIMITS)

    def best(search, request):
        if search == "embeddings":  # its scores vary a little between processors
            return [each.chunk.symbol for each in with_model.discover(request).found[:2]]
        candidates = lexical.discover(request).found[:12]
        return [f"{each.path} {each.chunk.symbol} {each.prior:.2f}" for each in candidates]

    return best


def test_the_ranking_is_the_recorded_one_and_needs_every_weight(rank, monkeypatch):
    def ranked():
        return {name: rank(*asked) for name, asked in ASKED.items()}

    if RECORD:
        RECORDED.write_text(json.dumps(ranked(), indent=1) + "\n")
    recorded = json.loads(RECORDED.read_text())
    assert ranked() == recorded
    idle = []
    for module, weight in WEIGHTS:
        with monkeypatch.context() as patch:
            patch.setattr(module, weight, 1e-12)  # some are divisors
            if all(rank(*asked) == recorded[name] for name, asked in ASKED.items()):
                idle.append(weight)
    assert len(WEIGHTS) > 20
    assert not idle
