"""Model families, the tuned wrapper and the table of recipes."""
