"""One file a command. Each defines `command`, and is found by its file name."""
