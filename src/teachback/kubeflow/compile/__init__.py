"""From the graph to a KFP pipeline: components, wiring and size limits."""
