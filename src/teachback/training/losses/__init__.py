"""What training minimises. `criterion.py` lists the losses, and each has a file."""
