"""Every run's lock and parameters, and what can be read from them. It knows nothing of MLflow."""
