"""Objects, leases and saved work on the store that pods share."""
