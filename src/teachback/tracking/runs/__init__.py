"""MLflow's runs: of the pipeline, of its stages, and of each system's scores."""
