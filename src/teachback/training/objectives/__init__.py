"""The tasks that learn from text in one language."""
