"""The history of runs, as MLflow's runs, datasets and registered models."""
