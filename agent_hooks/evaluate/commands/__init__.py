"""`replay-eval`, `impact` and `sessions`. Each module declares its options and imports the rest late."""
