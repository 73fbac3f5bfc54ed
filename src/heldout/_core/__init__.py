"""Data, splits, seeds, errors and the pieces every result is made of."""
