"""Calling the active hooks for a running agent, whichever agent it is."""
