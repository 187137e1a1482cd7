"""Stage 2: what each source file defines, uses and imports."""
