"""Commands that make a workspace and run it."""
