"""Prediction intervals for the delivered regression model, from its held-out errors."""
