"""The settings that `teachback init` starts from."""
