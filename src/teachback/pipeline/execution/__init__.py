"""Running stages, alone or several at once."""
