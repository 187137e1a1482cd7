"""Git, deadlines, the disk cache and masking. Every package uses these, so they are in the lowest one."""
