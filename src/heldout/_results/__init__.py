"""Results: what studies return, what they say, and how they are stored."""
