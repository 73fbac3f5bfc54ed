"""Results on disk. See docs/stored-format.md."""
