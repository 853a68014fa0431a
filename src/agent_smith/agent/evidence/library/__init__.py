"""Evidence about the library itself: which files there are, and what they hold between them."""
