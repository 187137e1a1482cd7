"""What a tool call did: the files that it read, searched and edited."""
