import os
import subprocess
import sys
from pathlib import Path

from judge_server import Loopback, Reply

EXAMPLE = Path(__file__).parents[3] / "examples" / "agent_loop.py"


def says(**message):
    return Reply(200, {"choices": [{"index": 0, "message": {"role": "assistant", **message}}]})


def test_the_example_gets_the_map_calls_a_tool_and_survives_failures(repo):
    repo.commit({"settings.py": "def parse_config(path):\n    return path\n"})
    call = {"id": "1", "type": "function", "function": {"name": "repo_map", "arguments": "{}"}}
    replies = [
        Reply(503, "Overloaded"),
        says(tool_calls=[call]),
        Reply(400, {"error": {"message": "Input exceeds the maximum length of 1048576 characters"}}),
        Reply(400, {"error": {"message": "prompt is too long"}}),
        says(content="In settings.py."),
    ]
    on = {f"AGENT_HOOKS_{hook}_{key}": "1" for hook in ("GENOME", "TRIAGE") for key in ("ENABLED", "FORCE")}
    with Loopback(*replies) as server:
        env = on | {
            "OPENAI_BASE_URL": server.url,
            "OPENAI_API_KEY": "dummy",
            "AGENT_HOOKS_LIMITS_DEADLINE": "25",
        }
        done = subprocess.run(
            [sys.executable, EXAMPLE, "some-model", "Where is the config parsed?"],
            cwd=repo.path,
            env=os.environ | env,
            capture_output=True,
            text=True,
        )
    assert (done.stdout, done.stderr) == ("In settings.py.\n", "")
    first, _, refused, without_map, shrunk = (request.json["messages"] for request in server.requests)
    assert "settings.py" in first[0]["content"]
    assert refused[0] == first[0]
    assert "settings.py" not in without_map[0]["content"]
    assert "settings.py" in without_map[-1]["content"]
    assert shrunk[-1]["content"] == "(dropped to save room)"
