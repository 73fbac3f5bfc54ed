"""Files as tables, and tables as data."""
