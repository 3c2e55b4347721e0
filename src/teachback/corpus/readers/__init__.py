"""Users' files, in any format, as streams of segments. `sources.py` is the way in."""
