"""Lecter's commands. `commands` declares them, and imports the rest when one is run."""
