"""The results of curves, lesions and resource studies."""
