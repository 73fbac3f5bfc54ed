"""Pictures of plain arrays. matplotlib loads only when one is drawn."""
