"""The index: which files are searched, their chunks, and the terms and vectors of those."""
