"""Choosing settings and thresholds on inner folds, and the procedures built on that."""
