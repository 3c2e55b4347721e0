"""What the tests share: toy languages, tiny models and small workspaces."""
