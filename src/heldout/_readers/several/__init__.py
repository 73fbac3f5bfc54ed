"""Several files of one test set: what their names say, and the joining of their lines by ID."""
