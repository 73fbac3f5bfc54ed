"""Plans: frozen recipes that turn data into splits."""
