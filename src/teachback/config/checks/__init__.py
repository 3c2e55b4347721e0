"""Mistakes that involve more than one setting."""
