"""Scoring chunks for a request. These modules take values, and read no file."""
