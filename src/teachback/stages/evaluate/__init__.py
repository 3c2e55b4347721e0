"""The stages that score systems and report."""
