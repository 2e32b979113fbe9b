"""The document model, and how numbers and evidence are worded."""
