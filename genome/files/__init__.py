"""Stage 1: which files a commit or a work tree holds, and what kind of file each is."""
