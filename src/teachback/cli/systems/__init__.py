"""Commands that use, export and import trained systems."""
