"""Lecter's trials: on past sessions, and on labelled questions."""
