"""Deciding on a failed call: parsing the error, the patterns, and the rule that combines them."""
