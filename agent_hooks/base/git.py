"""Git for the frame and the hooks. The runner is in `replay_corpus`, which needs it and imports nothing of ours."""

import re

from replay_corpus.git import GitError, find_commit, is_repository, run, start

__all__ = ["BOT_AUTHOR", "GitError", "find_commit", "is_repository", "run", "start"]

BOT_AUTHOR = re.compile(r"\[bot\]|\bbot\b|dependabot|renovate|github-actions", re.IGNORECASE)
"""Is found in the name of a commit's author if that is a bot."""
