"""One self-contained HTML page. What goes on it is decided in `_results/pages`."""
