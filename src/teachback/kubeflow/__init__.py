"""The graph as a Kubeflow pipeline, and what its pods do. The pods need no KFP."""
