"""One check a file, named after its code and listed in `registry.py`. They share `evidence/`."""
