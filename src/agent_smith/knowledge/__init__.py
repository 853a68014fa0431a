"""Documents: reading them, cutting them into passages, and finding the right one."""
