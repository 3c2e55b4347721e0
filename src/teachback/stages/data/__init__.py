"""From raw sources to corpora and vocabularies."""
