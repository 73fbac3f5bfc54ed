"""A labelled table, its rows and splits, and what a model predicts for them."""
