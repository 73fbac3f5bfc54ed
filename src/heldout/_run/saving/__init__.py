"""The parts of storing and exporting the delivered model."""
