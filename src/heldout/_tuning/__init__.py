"""Hyperparameter search, and the nested cross-validation that every study runs."""
