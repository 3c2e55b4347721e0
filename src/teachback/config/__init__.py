"""What params.yaml may say, and the profiles that fill it in."""
