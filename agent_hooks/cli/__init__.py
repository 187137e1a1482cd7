"""The command line. Each module declares its options and imports the rest late."""
