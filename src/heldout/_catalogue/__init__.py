"""Models by name: the built-in ones, and those in users' modules and files."""
