"""The types of columns. The converter infers the type of each raw column, and parses it."""
