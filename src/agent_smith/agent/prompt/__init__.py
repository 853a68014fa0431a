"""Lays the evidence and the conversation out as a prompt that fits the window."""
