"""Which sections each kind of result has in a report."""
