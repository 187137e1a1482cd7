"""Commands work the same in a locale that has only ASCII."""

import os
import subprocess

import pytest
from support import SCRIPTS


@pytest.mark.parametrize("arguments", [["map", "--prompt", "größe"], ["ask", "größe"], ["files", "crème.py"]])
def test_accents_in_arguments_names_and_output(repo, arguments):
    repo.commit({"café/crème.py": "def größe():\n    return 1\n".encode()})
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output(
        [SCRIPTS / "agent-hooks", *arguments, "--repo", "café"], cwd=repo.path, env=environment
    )
    assert "crème.py" in printed.decode()
    assert "not searched" not in printed.decode()
