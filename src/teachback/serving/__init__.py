"""Translation for a system's own users: documents, the review sheet and the HTTP service."""
