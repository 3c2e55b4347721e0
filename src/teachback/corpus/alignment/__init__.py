"""Pairs the sentences of a text with those of its translation, with no pretrained model."""
