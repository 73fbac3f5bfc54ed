"""Small tools that know nothing of data or models: errors, text, seeds and files."""
