"""Estimators: the catalogue, users' own code, and how any of them is asked to predict."""
