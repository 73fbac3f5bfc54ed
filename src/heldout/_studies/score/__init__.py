"""Evaluating predictions that were made elsewhere."""
