"""Scores, their significance, and the tables and page that show them."""
