"""The one trainer behind every model."""
