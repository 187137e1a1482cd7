"""Where logs are stored: the agents' own folders, databases and git."""
