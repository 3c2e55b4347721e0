"""The recipe as a graph of stages. Start with recipe.py."""
