"""A plan while it is being written: its file, what can be made of its text so far, and what its choices will mean."""
