"""How often the explanations find what is there, and how often their intervals hold."""
