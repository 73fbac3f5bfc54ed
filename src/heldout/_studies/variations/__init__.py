"""What curves, lesions and resource studies vary: the rows, the data, or the model."""
