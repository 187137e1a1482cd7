"""Finding what a request names: paths, patterns, definitions and references, and what is related to them."""
