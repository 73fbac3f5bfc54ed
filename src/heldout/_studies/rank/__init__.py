"""Models ranked over several data sets."""
