"""Files to a typed table, and tables to files."""
