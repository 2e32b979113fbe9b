"""Text to a plan and back: YAML, messages, inheritance and the canonical form."""
