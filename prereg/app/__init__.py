"""The browser application. Like the command line, it calls the Python API and shows the report's blocks."""
