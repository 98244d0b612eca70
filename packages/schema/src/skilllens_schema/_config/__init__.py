"""The settings: their one table, and reading them from a file, flags or code."""
