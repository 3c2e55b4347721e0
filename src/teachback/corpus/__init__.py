"""Text: reading, normalising, filtering, identifying languages, subwords."""
