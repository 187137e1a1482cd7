"""Making agents compact at the size that a hook asks for. The agent's own compaction does the work."""
