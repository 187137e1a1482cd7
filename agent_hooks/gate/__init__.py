"""Which hooks may run: the installed plugins, config, receipts, and the gate that reads all three."""
