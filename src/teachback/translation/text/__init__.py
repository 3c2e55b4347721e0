"""What stands between a user's text and a model that knows only plain, single sentences."""
