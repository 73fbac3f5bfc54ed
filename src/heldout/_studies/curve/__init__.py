"""Learning curves, over the number of rows, noise or a hyperparameter."""
