"""From a design and its predictions to intervals and tests."""
