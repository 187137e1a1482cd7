import re
from pathlib import Path

import pytest
from support import command, install_plugin

import agent_hooks

pytestmark = pytest.mark.usefixtures("toy_plugin")

CHECKOUT = Path(__file__).parents[4]
SOURCE = CHECKOUT / "examples/verdict/verdict_plugin.py"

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


def test_the_manuals_hook_passes_only_where_it_beats_the_files_changed_last(
    project, record, replay, monkeypatch, tmp_path
):
    [source] = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/plugins.md").read_text(), re.S)
    install_plugin(monkeypatch, tmp_path, source)
    stems = ["billing", "invoice", "ledger", "refund", "taxes"]
    task = {"prompt": f"Fix {' and '.join(stems)}", "edits": [f"src/{stem}.py" for stem in stems]}
    project.commit(dict.fromkeys(task["edits"], ""))
    just_changed = record(6, **task)
    assert replay("--hook", "namesakes")["hooks"]["namesakes"]["verdict"] == "fail"
    for log in just_changed:
        log.unlink()
    project.commit({f"docs/{stem}-notes.md": "" for stem in stems})
    record(6, name="later", **task)
    assert replay("--hook", "namesakes")["hooks"]["namesakes"]["verdict"] == "pass"
    command("agent-hooks", "enable", "namesakes")
    assert agent_hooks.load().context("Look at the ledger") == "Start with: src/ledger.py"
