"""Weak slices: rules on one or two columns that select rows where the loss is clearly worse."""
