"""Checks a finished answer against its sources."""
