"""A run's plots, drawn from plain arrays. matplotlib loads only when one is drawn."""
