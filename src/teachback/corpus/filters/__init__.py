"""What is dropped from training text, and the counts of it."""
