"""Speed and memory. Each module has a `measure()` that yields lines of the table."""
