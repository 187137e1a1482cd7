"""The classifier that is asked about permanent errors, and its local model."""
