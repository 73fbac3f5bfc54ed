"""What a run's predictions show beyond their metrics: curves, confusion, subgroups, worst rows."""
