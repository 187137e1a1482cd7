"""Stages 4 and 5: ranking files for a prompt, and writing the ranking as text."""
