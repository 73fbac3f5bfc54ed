"""How the weights, groups and times of the training rows reach the parts of any model."""
