"""What is cached about a repository: outlines, words, history and the import graph."""
