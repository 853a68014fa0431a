"""The model that reads a question with a passage, and says how well the passage answers it."""
