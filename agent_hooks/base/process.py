"""Starting another Python that runs this package, and can import nothing from the user's project."""

import gc
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

_PACKAGES = Path(__file__).parents[2]
_OBJECTS_PER_COLLECTION = 30_000
_WINDOWS_DETACHED = 0x08000200  # CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP


def start_python(module: str, *args: str, **options: Any) -> "subprocess.Popen[bytes]":
    """Run `module.main()`. `-P` and the working directory keep the project off its path, whatever PYTHONPATH says."""
    code = f"import sys; sys.path.append(sys.argv.pop(1)); from {module} import main; main()"
    command = [sys.executable, "-P", "-X", f"utf8={sys.flags.utf8_mode}", "-c", code, str(_PACKAGES), *args]
    return subprocess.Popen(command, cwd=_PACKAGES, stderr=subprocess.DEVNULL, **options)


def detached() -> dict[str, Any]:
    """The options of a process that outlives this one, and gets none of its signals."""
    return {"creationflags": _WINDOWS_DETACHED} if os.name == "nt" else {"start_new_session": True}


def collect_garbage_rarely() -> None:
    """For a process that holds an index: at the default rate, garbage collection takes a tenth of its time."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
