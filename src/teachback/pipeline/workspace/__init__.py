"""A workspace's files, and what is checked and planned before a run."""
