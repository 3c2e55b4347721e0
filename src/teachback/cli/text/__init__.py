"""Commands that show or score text."""
