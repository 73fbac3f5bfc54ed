"""The result of `evaluate` and `score`: held-out predictions, and all that follows from them."""
