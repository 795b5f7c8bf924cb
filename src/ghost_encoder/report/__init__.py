"""The figures, the tables and the page."""
