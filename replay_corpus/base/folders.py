"""Making folders that only the user can read. An idle hook imports this, so pathlib is imported late."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


def private_dir(path: "Path | str") -> "Path":
    """Make the folder, and any missing parents, readable by the user alone."""
    from pathlib import Path

    folder = Path(path)
    if not folder.is_dir():
        private_dir(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder
