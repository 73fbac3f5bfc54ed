"""The studies that users call. Each turns its arguments into procedures for the engine."""
