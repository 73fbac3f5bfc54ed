"""What the results of all studies share: one base class, and the words of their reports."""
