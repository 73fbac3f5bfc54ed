"""A test of whether a whole procedure has any skill."""
