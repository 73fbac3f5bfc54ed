"""`compare`: systems that have a score for each item, and no truth."""
