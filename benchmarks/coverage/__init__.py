"""How often intervals hold the truth, and how often tests raise a false alarm."""
