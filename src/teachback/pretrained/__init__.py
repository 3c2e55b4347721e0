"""Hugging Face translation models, converted into systems."""
