"""The checks of the data on their own, with no model fitted."""
