import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import agent_hooks
from agent_hooks.plugin import Decision
from triage.classifier.model import KIND_NAMES, WEIGHTS_FILE, opinion
from triage.corpus import check_rows, read_rows

TRAINING = Path(__file__).parents[3] / "benchmarks/triage_training"
REBUILD = """
import sys, numpy, fitting
from triage.corpus import tune_rows
numpy.save(sys.argv[1], fitting.Examples(tune_rows() + fitting.model_written_rows()).weights())
"""


@pytest.mark.parametrize(
    ("message", "action"),
    [
        ("The conversation outgrew the window of this model", "shrink"),
        ("The link to the server went away", "retry"),
        ("That tool definition has no name", "end"),
    ],
)
def test_it_decides_wordings_that_no_pattern_knows(triage_on, message, action):
    os.environ["AGENT_HOOKS_TRIAGE_CLASSIFIER_FORCE"] = "1"
    assert agent_hooks.load().on_model_error(message).decided_by == "default"
    decision = agent_hooks.load(classifier=True).on_model_error(message)
    assert (decision.action, decision.decided_by, decision.rule) == (action, "classifier", "local")


def test_overruling_a_pattern_takes_more_than_deciding_an_unknown_error():
    def belief(retry):
        return np.array([{"network": retry, "quota": 1 - retry}.get(kind, 0) for kind in KIND_NAMES])

    by_pattern = Decision(action="end", kind="quota", decided_by="pattern")
    assert opinion(belief(0.9), Decision(action="end")).confidence == 0.9
    assert opinion(belief(0.9), by_pattern) is None
    assert opinion(belief(0.99), by_pattern).kind == "network"


def test_it_leaves_lookalikes_to_the_patterns(triage_on):
    os.environ["AGENT_HOOKS_TRIAGE_CLASSIFIER_FORCE"] = "1"
    message = (
        "This model's maximum context length is 8192 tokens. However, you requested 9100 tokens (100 in the "
        "messages, 9000 in the completion). Please reduce the length of the messages or completion."
    )
    assert agent_hooks.load(classifier=True).on_model_error(message).action == "end"


def test_the_shipped_weights_are_those_that_the_shipped_rows_give(tmp_path):
    # In a process with one thread for matrices, since several spin for minutes on a busy machine.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", REBUILD, tmp_path / "new.npy"], cwd=TRAINING, env=env, check=True)
    rebuilt = np.load(tmp_path / "new.npy")
    stale = not np.allclose(np.load(WEIGHTS_FILE, allow_pickle=False), rebuilt, atol=0.02)
    assert not stale, "run `python benchmarks/triage_classifier.py --write`"


def test_no_model_written_wording_is_a_check_row():
    written = {row.failure.message.lower() for row in read_rows(TRAINING / "model_written.jsonl")}
    repeated = sum(row.failure.message.lower() in written for row in check_rows())
    assert repeated == 0
