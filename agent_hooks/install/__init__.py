"""Adding the suite to an agent's settings files, and removing it again."""
