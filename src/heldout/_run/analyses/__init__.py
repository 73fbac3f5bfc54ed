"""What a run's predictions show beyond their metrics: curves, confusion and subgroups."""
