from pathlib import Path

import pytest
from support import install_plugin

pytestmark = pytest.mark.usefixtures("toy_plugin")

SOURCE = Path(__file__).parents[3] / "examples/verdict/verdict_plugin.py"

# Model-written reports.
REPORTS = [
    "Everything checks out.\n\nVERDICT: PASS",
    "Two tests fail on an empty list.\n\n**Verdict: FAIL**",
    "I could not run the migration.\nVERDICT: PARTIAL",
    "The earlier must fix items are all resolved.\nVERDICT: PASS",
    "It looks tidy.\nVERDICT: FAIL, as the tests fail",  # the cut line must not give the answer away
    "A report with no verdict line.",
]


def test_the_example_plugin_scores_reports_without_their_verdicts(record, replay, monkeypatch, tmp_path):
    install_plugin(monkeypatch, tmp_path, SOURCE.read_text())
    record(6, calls=[("Task", {"prompt": "Review"}, report) for report in REPORTS])
    result = replay("--experiment", "verdict")["hooks"]["verdict"]
    assert [result[key] for key in ("cases", "baseline", "score", "fixes", "breaks")] == [30, 40, 60, 12, 6]
    assert result["verdict"] == "fail"
