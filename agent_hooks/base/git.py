"""Git for the frame and the hooks. The runner is in `replay_corpus`, which needs it and imports nothing of ours."""

from replay_corpus.git import GitError, find_commit, is_repository, run, start

__all__ = ["GitError", "find_commit", "is_repository", "run", "start"]
