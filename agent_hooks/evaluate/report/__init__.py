"""Showing the results of a replay: the scorecard, CSV and the HTML page."""
