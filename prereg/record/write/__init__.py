"""The commands that add to a record, or copy one."""
