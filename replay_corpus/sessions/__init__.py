"""From parsed logs to a repository's sessions: duplicates dropped, paths and base commits worked out."""
