"""The stages that translate, to make text or to choose a system."""
