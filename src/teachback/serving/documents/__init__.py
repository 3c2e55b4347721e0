"""One file for each format. `formats.py` lists them."""
