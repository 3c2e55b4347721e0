"""Fits the recipe to the amount of text, and to a budget of tokens to train on."""
