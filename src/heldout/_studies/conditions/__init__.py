"""Cross-validation under several conditions, for curves, lesions and resource studies."""
