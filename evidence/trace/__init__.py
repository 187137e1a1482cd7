"""The record of one question: writing and reading it, replaying it, and checking its citations."""
