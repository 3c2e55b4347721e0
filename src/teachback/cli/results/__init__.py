"""Commands that compare, trace and keep results."""
