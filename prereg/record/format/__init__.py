"""Format 1: bytes to a Record and back. No disk and no clock."""
