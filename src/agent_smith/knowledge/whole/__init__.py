"""A file as a whole: its outline, its parts, and shorter forms of it."""
