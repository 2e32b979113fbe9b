"""Small modules that several tests share."""
