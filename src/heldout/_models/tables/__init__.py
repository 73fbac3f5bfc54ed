"""Any table as numbers: its categories, dates and free text."""
