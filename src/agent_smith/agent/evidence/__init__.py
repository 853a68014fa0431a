"""Gathers evidence from each source, and chooses what to send."""
