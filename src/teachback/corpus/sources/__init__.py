"""Where text comes from: files, downloads and the demo's generator."""
