"""What `init` writes for some text and time, and how long a run will take."""
