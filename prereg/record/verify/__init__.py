"""The checks of a record, and the verdict."""
