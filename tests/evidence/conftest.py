import os
from pathlib import Path

import pytest

from agent_hooks.base.dirs import cache_dir
from evidence import Judgment, api, live
from evidence.index import embedding_model
from evidence.loading import TimeLimits

SHOP = {
    "shop/orders.py": '''\
from shop.mail import deliver
from shop.stock import Reservation


def place_order(basket, customer):
    """Charge the customer for a basket, and confirm the purchase.

    The stock is held while the card is charged, so that two customers
    can never both buy the last item on the shelf.
    """
    with Reservation(basket):
        charge_card(customer, basket.total)
    deliver(customer.address, "Thank you")


def charge_card(customer, amount):
    if amount > customer.limit:
        raise ValueError("payment declined")
    customer.balance -= amount
''',
    "shop/stock.py": """\
class Reservation:
    def __init__(self, items):
        self.items = items

    def __enter__(self):
        self.items.lock()

    def __exit__(self, *error):
        self.items.unlock()
""",
    "shop/mail.py": """\
def deliver(address, text):
    outbox.append((address, text))
""",
    "web/retry.js": """\
/** Waits twice as long after each failed upload. */
export function backoffDelay(attempt) {
  return 100 * 2 ** attempt;
}
""",
    "README.md": "# Shop\n\nA small shop.\n\n## Refunds\n\nA refund takes five days.\n",
}


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    """On a busy machine a real deadline would pass, and leave a partial answer."""
    monkeypatch.setattr(live, "IN_AN_AGENT", TimeLimits(600, 600))
    monkeypatch.setattr(api, "BY_HAND", TimeLimits(600, 600))


@pytest.fixture
def shop(tmp_path):
    """A plain folder."""
    root = tmp_path / "shop"
    for name, text in SHOP.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return root


class Scripted:
    """`decide` takes an observation, and gives a label and a score."""

    name = "scripted"

    def __init__(self, decide=lambda observation: (True, 0.9)):
        self.decide = decide
        self.shown = []

    def judge(self, question, observations):
        self.shown.append(list(observations))
        return [Judgment(keep=keep, score=score) for keep, score in map(self.decide, observations)]


@pytest.fixture
def scripted():
    return Scripted


@pytest.fixture
def model_source():
    if not (folder := os.environ.get("TEST_MODEL_DIR")):
        pytest.fail("set TEST_MODEL_DIR to the folder that `agent-hooks models pull` prints")
    return Path(folder)


@pytest.fixture
def model(model_source):
    folder = embedding_model.model_folder(cache_dir())
    embedding_model.pull(folder, model_source)
    return folder
