"""One reading of a message and its history."""
