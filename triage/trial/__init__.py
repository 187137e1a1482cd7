"""The trials of triage, on bundled errors and on the errors in past sessions."""
