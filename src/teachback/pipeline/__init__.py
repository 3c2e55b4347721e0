"""The recipe as a graph, its rendering for DVC, and the runner of one stage."""
