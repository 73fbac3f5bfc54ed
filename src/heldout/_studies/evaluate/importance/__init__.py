"""Permutation importance: what is shuffled, which columns go together, and what comes of it."""
