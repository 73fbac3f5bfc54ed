"""A plain function `train(X, y, **params)` as a model."""
