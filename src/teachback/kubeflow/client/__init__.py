"""Submitting a run, following it, and pulling its results."""
