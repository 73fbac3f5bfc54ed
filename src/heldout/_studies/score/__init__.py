"""Judging predictions that were made elsewhere."""
