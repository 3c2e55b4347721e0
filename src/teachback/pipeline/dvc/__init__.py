"""dvc.yaml, the lock and the caches. No other package touches DVC's internals."""
