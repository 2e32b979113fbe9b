"""The disk, zip files, the clock and timestamp authorities."""
