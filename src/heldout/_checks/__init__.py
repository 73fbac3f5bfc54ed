"""Checks for leaks, and for plans that the data cannot carry. `registry.py` lists them."""
