"""The folder that a result is stored in. See docs/stored-format.md."""
