"""The models that users ask for by name."""
