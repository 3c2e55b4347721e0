"""From text to batches: encoding, the tasks, and sampling."""
