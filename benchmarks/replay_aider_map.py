"""aider's repository map as a command for `replay-eval --context-command`. Run it with the Python that has aider.

    replay-eval --hook genome --context-command "AIDER/bin/python $PWD/benchmarks/replay_aider_map.py 440 CACHE"

The arguments are the map's size in tokens, and an absolute folder for aider's cache, which must outlive the checkout.
aider is told of the names and files that the prompt mentions, as its own chat tells it.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from aider.repomap import RepoMap

SHORTEST_STEM = 5  # aider matches no shorter word to a file's name


class Surroundings:
    """All that aider's map asks of its terminal and its model. Tokens are counted as `replay-eval` counts them."""

    def read_text(self, name, silent=False):
        return Path(name).read_text(encoding="utf-8", errors="replace")

    def tool_output(self, *args, **options):
        pass

    tool_warning = tool_error = tool_output

    def token_count(self, text):
        return len(text) // 4


def main() -> None:
    tokens, RepoMap.TAGS_CACHE_DIR = int(sys.argv[1]), sys.argv[2]
    prompt = json.load(sys.stdin)["prompt"]
    listing = subprocess.run(["git", "ls-files", "-z"], capture_output=True, text=True, check=True).stdout
    files = [name for name in listing.split("\0") if os.path.isfile(name)]
    words = set(re.split(r"\W+", prompt))
    stems = {word.lower() for word in words if len(word) >= SHORTEST_STEM}
    mentioned = {name for name in files if name in prompt or Path(name).stem.lower() in stems}
    mapper = RepoMap(map_tokens=tokens, root=os.getcwd(), main_model=Surroundings(), io=Surroundings())
    print(mapper.get_repo_map([], list(map(os.path.abspath, files)), mentioned, words) or "")


if __name__ == "__main__":
    main()
