"""Telling which language a line or a label is in."""
