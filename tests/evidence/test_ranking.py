"""Lecter's ranking of a fixed repository, and the proof that every weight has a part in it.

After a deliberate change, run this file once with `TEST_RECORD=1` and read the difference in ranking*.json.
"""

import json
import os
from pathlib import Path

import pytest

from agent_hooks.plugin import Runtime
from evidence import discovery
from evidence.lecter import Lecter
from evidence.loading import NO_TIME_LIMITS
from evidence.rank import bug_report as issues
from evidence.rank import confidence, links, reranking
from evidence.rank import pattern as grep_ranking
from evidence.rank import question as ranking
from evidence.rank import recent_work as recent
from evidence.values import Request

WEIGHTS = [
    (module, name)
    for module in (confidence, discovery, grep_ranking, issues, links, ranking, recent, reranking)
    for name, value in vars(module).items()
    if name.isupper() and isinstance(value, float) and not name.endswith("_FLOOR")
]
USED_WITH_THE_MODEL = {"_LEXICAL", "_FIRST_SCORE", "_STRONG_SIMILARITY", "_SIMILARITY_SLOPE"}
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
    "library/settings.py": "def read_env():\n    return environ.timeout\n",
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
    "Is the time out of a loan read from the environment?",
    "Is a loan kept in Postgres?",
    "carefully polish every wooden shelf tomorrow",
    "title room disk rows address hour",
    "lend each overdue book to the Smithsonian, and charge its member a fine",
    "Renewing is broken\n\nA member with an overdue book pays the daily rate twice, and the loan's fines grow.",
]
FOCUSED = [
    Request(grep="due_date|member", question="overdue"),
    Request(grep="due_date", paths=("library/loans.py",)),
    Request(grep="overdue", question="renewing a loan", paths=("library/loans.py",)),
    Request(question="When is a loan due?", paths=("library/fines.py",)),
    Request(question="Who calls waive_fine, and what does daily_rate give?", paths=("library/shelf.py",)),
]


@pytest.fixture
def library(repo):
    repo.commit(LIBRARY)
    for number, (path, message) in enumerate(HISTORY):
        repo.commit({path: LIBRARY[path] + "\n" * (number + 1)}, message)
    repo.write({"library/members.py": LIBRARY["library/members.py"] + "\n"})
    return repo.path


def lexical_ranking(lecter):
    lecter.discovery.corpus.memory.clear()  # it keeps links with their weights
    ranked = {}
    for request in (*FOCUSED, *(Request(question=each) for each in QUESTIONS)):
        findings = lecter.discover(request)
        ranked[request.words] = [
            f"confidence {findings.assessment.confidence:.2f}"
            + ", off topic" * findings.assessment.is_off_topic,
            *(f"{each.path} {each.chunk.symbol} {each.prior:.2f}" for each in findings.found[:10]),
        ]
    return ranked


def model_ranking(lecter):
    """Numbers, which are compared loosely: the model's vary a little between processors."""
    ranked = {}
    for question in QUESTIONS[:5]:
        findings = lecter.discover(Request(question=question))
        ranked[f"{question} confidence"] = round(findings.assessment.confidence, 2)
        for place, each in enumerate(findings.found[1:4], 2):
            ranked[f"{question} prior {place}"] = round(each.prior, 2)
    return ranked


def recorded(name, ranked):
    file = Path(__file__).with_name(name)
    if os.environ.get("TEST_RECORD"):
        file.write_text(json.dumps(ranked, indent=1) + "\n")
    return json.loads(file.read_text())


def unnoticed(weights, holds, monkeypatch):
    """The weights that can be set to zero while the ranking still holds."""
    assert holds()
    names = []
    for module, name in weights:
        with monkeypatch.context() as patch:
            patch.setattr(module, name, 1e-12)  # some are divisors
            names += [name] if holds() else []
    return names


def test_the_lexical_ranking_is_the_recorded_one_and_needs_every_weight(library, monkeypatch):
    lecter = Lecter(Runtime.open(library), NO_TIME_LIMITS)
    expected = recorded("ranking.json", lexical_ranking(lecter))
    assert lexical_ranking(lecter) == expected
    weights = [each for each in WEIGHTS if each[1] not in USED_WITH_THE_MODEL]
    assert len(weights) > 40
    assert not unnoticed(weights, lambda: lexical_ranking(lecter) == expected, monkeypatch)


@pytest.mark.model
def test_the_ranking_with_the_model_is_the_recorded_one_and_needs_its_weights(library, model, monkeypatch):
    lecter = Lecter(Runtime.open(library), NO_TIME_LIMITS)
    expected = pytest.approx(recorded("ranking-model.json", model_ranking(lecter)), abs=0.08)
    weights = [each for each in WEIGHTS if each[1] in USED_WITH_THE_MODEL]
    assert len(weights) == len(USED_WITH_THE_MODEL)
    assert not unnoticed(weights, lambda: model_ranking(lecter) == expected, monkeypatch)
