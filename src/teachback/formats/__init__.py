"""One file for each format: where its text is, and how to put a translation back.

`pieces.py` has what a format returns, and `suffixes.py` lists the formats.
"""
