"""Commands for Kubeflow."""
