"""Starting another Python that runs this package, and can import nothing from the user's project."""

import subprocess
import sys
from pathlib import Path
from typing import Any

_PACKAGES = Path(__file__).parents[2]


def start_python(module: str, *args: str, **options: Any) -> "subprocess.Popen[bytes]":
    """Run `module.main()`. `-P` and the working directory keep the project off its path, whatever PYTHONPATH says."""
    code = f"import sys; sys.path.append(sys.argv.pop(1)); from {module} import main; main()"
    command = [sys.executable, "-P", "-c", code, str(_PACKAGES), *args]
    return subprocess.Popen(command, cwd=_PACKAGES, stderr=subprocess.DEVNULL, **options)
